import Rows
import Programs
/-! ## The laws of integers, powers, ranges and loops -/
noncomputable section
namespace ExactNets.Family
open Lean.Grind Classical
variable {K : Type} [OrderedField K] [HasFloor K] {a b d e j z low high : K} {f g : K → K}
set_option linter.unusedSectionVars false

theorem cast_le {m n : Int} : (m : K) ≤ n ↔ m ≤ n := by
  refine ⟨OrderedRing.le_of_intCast_le_intCast m n, fun h => ?_⟩
  have := cast_nonneg (K := K) (m := n + -m) (by omega)
  rw [Ring.intCast_add, Ring.intCast_neg] at this
  generalize (m : K) = x, (n : K) = y at this; grind only
theorem cast_succ (n : Int) : ((n + 1 : Int) : K) = n + 1 := by rw [Ring.intCast_add, Ring.intCast_one]
theorem le_floor {n : Int} : n ≤ OrderedField.floor z ↔ (n : K) ≤ z := by
  have bounds := HasFloor.between z
  have below := cast_le (K := K) (m := n) (n := OrderedField.floor z)
  have above := cast_le (K := K) (m := OrderedField.floor z + 1) (n := n)
  rw [cast_succ] at above; unfold floor at bounds
  generalize (n : K) = x, (OrderedField.floor z : K) = y at *; grind only
@[simp] theorem floor_cast (n : Int) : OrderedField.floor (n : K) = n :=
  Int.le_antisymm (cast_le.1 (le_floor.1 (Int.le_refl _))) (le_floor.2 (Std.le_refl _))

namespace IsInteger
theorem cast (n : Int) : IsInteger (n : K) := by simp only [IsInteger, floor, floor_cast]
theorem witness (h : IsInteger z) : ∃ n : Int, z = n := ⟨_, h.symm⟩
theorem ofNat (n : Nat) : IsInteger (OfNat.ofNat n : K) := by
  rw [Semiring.ofNat_eq_natCast, ← Ring.intCast_natCast]; exact cast _
theorem neg (h : IsInteger a) : IsInteger (-a) := by
  obtain ⟨m, rfl⟩ := h.witness; exact Ring.intCast_neg (α := K) m ▸ cast _
theorem add (h : IsInteger a) (g : IsInteger b) : IsInteger (a + b) := by
  obtain ⟨m, rfl⟩ := h.witness; obtain ⟨n, rfl⟩ := g.witness; exact Ring.intCast_add (α := K) m n ▸ cast _
theorem mul (h : IsInteger a) (g : IsInteger b) : IsInteger (a * b) := by
  obtain ⟨m, rfl⟩ := h.witness; obtain ⟨n, rfl⟩ := g.witness; exact Ring.intCast_mul (α := K) m n ▸ cast _
theorem succ (h : IsInteger a) : IsInteger (a + 1) := h.add (ofNat 1)
theorem pred (h : IsInteger a) : IsInteger (a + -1) := h.add (ofNat 1).neg
theorem select (p) (h : IsInteger a) (g : IsInteger b) : IsInteger (select p a b) := by
  unfold Family.select; split <;> assumption
theorem max (h : IsInteger a) (g : IsInteger b) : IsInteger (max a b) := by
  unfold ExactNets.max; split <;> assumption
theorem gap (h : IsInteger a) (g : IsInteger b) : b ≤ a ∨ a + 1 ≤ b := by
  obtain ⟨m, rfl⟩ := h.witness; obtain ⟨n, rfl⟩ := g.witness
  rw [← cast_succ, cast_le, cast_le]; omega

/-- Induction on the integers from `low` upwards. -/
theorem induction (P : K → Prop) (first : IsInteger low) (last : IsInteger j) (order : low ≤ j) (base : P low)
    (step : ∀ i, IsInteger i → low ≤ i → P i → P (i + 1)) : P j := by
  obtain ⟨m, rfl⟩ := first.witness; obtain ⟨n, rfl⟩ := last.witness
  obtain ⟨k, rfl⟩ := Int.le.dest (cast_le.1 order)
  clear last order
  induction k with
  | zero => rwa [Int.natCast_zero, Int.add_zero]
  | succ k ih =>
    rw [Int.natCast_succ, ← Int.add_assoc, cast_succ]; exact step _ (cast _) (cast_le.2 (by omega)) ih
end IsInteger

/-! Powers -/

theorem power_cast (b : K) (n : Int) : power b n = HPow.hPow b n := by rw [power, floor_cast]
theorem power_zero (b : K) : power b 0 = 1 := by rw [← Ring.intCast_zero, power_cast, Field.zpow_zero]
theorem power_neg (b : K) (h : IsInteger e) : power b (-e) = (power b e)⁻¹ := by
  obtain ⟨n, rfl⟩ := h.witness; rw [← Ring.intCast_neg, power_cast, power_cast, Field.zpow_neg]
theorem power_succ (h : IsInteger e) (defined : b ≠ 0 ∨ 0 ≤ e) : power b (e + 1) = power b e * b := by
  obtain ⟨n, rfl⟩ := h.witness
  rw [← cast_succ, power_cast, power_cast]
  rcases defined with nonzero | sign
  · exact Field.zpow_add_one nonzero n
  · obtain ⟨k, rfl⟩ := Int.eq_ofNat_of_zero_le (cast_le.1 (Ring.intCast_zero (α := K) ▸ sign))
    exact Field.zpow_succ b k

/-- Induction on an exponent: from 0 upwards, and then to its negation. -/
theorem exponent_induction (P : K → Prop) (h : IsInteger e) (zero : P 0)
    (succ : ∀ i, IsInteger i → 0 ≤ i → P i → P (i + 1)) (neg : ∀ i, IsInteger i → P i → P (-i)) : P e := by
  by_cases sign : 0 ≤ e
  · exact (IsInteger.ofNat 0).induction P h sign zero succ
  · exact AddCommGroup.neg_neg e ▸ neg _ h.neg ((IsInteger.ofNat 0).induction P h.neg (by grind only) zero succ)

theorem power_pos (h : IsInteger e) (sign : 0 < b) : 0 < power b e :=
  exponent_induction (0 < power b ·) h (by rw [power_zero]; grind only)
    (fun _ hi low ih => power_succ hi (.inr low) ▸ OrderedRing.mul_pos ih sign)
    fun _ hi ih => power_neg b hi ▸ Field.IsOrdered.inv_pos_iff.2 ih
theorem power_nonneg (h : IsInteger e) (sign : 0 ≤ b) : 0 ≤ power b e :=
  exponent_induction (0 ≤ power b ·) h (by rw [power_zero]; grind only)
    (fun _ hi low ih => power_succ hi (.inr low) ▸ OrderedRing.mul_nonneg ih sign)
    fun _ hi ih => power_neg b hi ▸ Field.IsOrdered.inv_nonneg_iff.2 ih
theorem power_mul (a b : K) (h : IsInteger e) : power (a * b) e = power a e * power b e :=
  exponent_induction (fun e => power (a * b) e = power a e * power b e) h
    (by simp only [power_zero, Semiring.mul_one])
    (fun _ hi low ih => by simp only [power_succ hi (.inr low), ih]; grind only)
    fun _ hi ih => by simp only [power_neg _ hi, ih, Field.inv_mul]
theorem power_inv (b : K) (h : IsInteger e) : power b⁻¹ e = (power b e)⁻¹ :=
  exponent_induction (fun e => power b⁻¹ e = (power b e)⁻¹) h (by simp only [power_zero, Field.inv_one])
    (fun _ hi low ih => by simp only [power_succ hi (.inr low), ih, Field.inv_mul])
    fun _ hi ih => by simp only [power_neg _ hi, ih]
theorem one_power (h : IsInteger e) : power 1 e = 1 :=
  exponent_induction (power 1 · = 1) h (power_zero 1)
    (fun _ hi low ih => by simp only [power_succ hi (.inr low), ih, Semiring.mul_one])
    fun _ hi ih => by simp only [power_neg _ hi, ih, Field.inv_one]
theorem power_add (hd : IsInteger d) (he : IsInteger e) (defined : b ≠ 0 ∨ 0 ≤ d ∧ 0 ≤ e) :
    power b (d + e) = power b d * power b e := by
  rcases defined with nonzero | ⟨first, second⟩
  · obtain ⟨m, rfl⟩ := hd.witness; obtain ⟨n, rfl⟩ := he.witness
    simp only [← Ring.intCast_add, power_cast, Field.zpow_add nonzero]
  · refine (IsInteger.ofNat 0).induction (fun e => power b (d + e) = power b d * power b e) he second
      (by simp only [Semiring.add_zero, power_zero, Semiring.mul_one]) fun i hi low ih => ?_
    rw [← Semiring.add_assoc, power_succ (hd.add hi) (.inr (by grind only)), power_succ hi (.inr low), ih,
      Semiring.mul_assoc]
theorem power_power (b : K) (hd : IsInteger d) (he : IsInteger e) : power (power b d) e = power b (d * e) := by
  have natural {d} (hd : IsInteger d) (sign : 0 ≤ d) : power (power b d) e = power b (d * e) :=
    exponent_induction (fun e => power (power b d) e = power b (d * e)) he
      (by simp only [Semiring.mul_zero, power_zero])
      (fun i hi low ih => by
        rw [power_succ hi (.inr low), ih, Semiring.left_distrib, Semiring.mul_one,
          power_add (hd.mul hi) hd (.inr ⟨OrderedRing.mul_nonneg sign low, sign⟩)])
      fun _ hi ih => by rw [Ring.mul_neg, power_neg _ hi, power_neg _ (hd.mul hi), ih]
  by_cases sign : 0 ≤ d
  · exact natural hd sign
  · have := natural hd.neg (by grind only)
    rw [Ring.neg_mul, power_neg _ hd, power_neg _ (hd.mul he), power_inv _ he] at this
    simpa only [Field.inv_inv] using congrArg (·⁻¹) this
theorem IsInteger.power (hb : IsInteger b) (sign : 0 ≤ e) : IsInteger (power b e) := by
  have : Family.power b e = Family.power b (floor e) := by rw [floor, power_cast]; rfl
  rw [this]
  refine (ofNat 0).induction (fun e => IsInteger (Family.power b e)) (cast _) ?_ (power_zero b ▸ ofNat 1)
    fun _ hi low ih => power_succ hi (.inr low) ▸ ih.mul hb
  rw [← Ring.intCast_zero (α := K)] at sign ⊢; exact cast_le.2 (le_floor.2 sign)

namespace Law
theorem integer (e : K) (h : IsInteger e) : floor e = e := h
theorem reciprocal (z : K) : (z ≠ 0 → z * (1 / z) = 1) ∧ (z = 0 → 1 / z = 0) := by grind only
theorem quotient (a b : K) (sign : b > 0) : 0 ≤ a - b * div a b ∧ a - b * div a b < b := by
  have ⟨low, high⟩ := HasFloor.between (a * b⁻¹)
  rw [Field.IsOrdered.le_mul_inv_iff_mul_le _ _ sign] at low
  rw [Field.IsOrdered.mul_inv_lt_iff_lt_mul _ _ sign] at high
  simp only [div, select, if_pos sign]; generalize floor (a * b⁻¹) = q at *; grind only
theorem power_positive (b e : K) (h : IsInteger e) : (b > 0 → b ^ e > 0) ∧ (b ≥ 0 → b ^ e ≥ 0) :=
  ⟨power_pos h, power_nonneg h⟩
theorem power_zero (b e : K) (_ : IsInteger e) (h : e = 0) : b ^ e = 1 := h ▸ Family.power_zero b
theorem power_successor (b d e : K) (hd : IsInteger d) (_ : IsInteger e) (h : e = d + 1 ∧ (b ≠ 0 ∨ d ≥ 0)) :
    b ^ e = b * b ^ d := by rw [h.1, power_succ hd h.2, CommSemiring.mul_comm]
theorem power_sum (b d e : K) (hd : IsInteger d) (he : IsInteger e) :
    b ≠ 0 ∨ d ≥ 0 ∧ e ≥ 0 → b ^ (d + e) = b ^ d * b ^ e := power_add hd he
theorem power_increasing (b d e : K) (hd : IsInteger d) (he : IsInteger e) (h : b ≥ 1 ∧ e ≥ d + 1) :
    b * b ^ d ≤ b ^ e := by
  have nonzero : b ≠ 0 := by grind only
  refine hd.succ.induction (b * b ^ d ≤ b ^ ·) he h.2 (by rw [power_succ hd (.inl nonzero)]; grind only) ?_
  intro i hi _ ih
  have := OrderedRing.mul_le_mul_of_nonneg_left h.1 (power_nonneg (b := b) hi (by grind only))
  rw [power_succ hi (.inl nonzero)]; grind only
theorem power_decreasing (b d e : K) (hd : IsInteger d) (he : IsInteger e) (h : 0 < b ∧ b ≤ 1 ∧ e ≥ d + 1) :
    b * b ^ d ≥ b ^ e := by
  have nonzero : b ≠ 0 := by grind only
  refine hd.succ.induction (b ^ · ≤ b * b ^ d) he h.2.2 (by rw [power_succ hd (.inl nonzero)]; grind only) ?_
  intro i hi _ ih
  have := OrderedRing.mul_le_mul_of_nonneg_left h.2.1 (power_nonneg (b := b) hi (by grind only))
  rw [power_succ hi (.inl nonzero)]; grind only
theorem power_base (a b e : K) (he : IsInteger e) (h : 0 ≤ a ∧ a ≤ b ∧ e ≥ 0) : a ^ e ≤ b ^ e := by
  refine (IsInteger.ofNat 0).induction (fun e => a ^ e ≤ b ^ e) he h.2.2
    (by simp only [Family.power_zero, Std.le_refl]) fun i hi low ih => ?_
  simp only [power_succ hi (.inr low)]
  exact Std.le_trans (OrderedRing.mul_le_mul_of_nonneg_right ih h.1)
    (OrderedRing.mul_le_mul_of_nonneg_left h.2.1 (power_nonneg hi (Std.le_trans h.1 h.2.1)))
theorem power_product (a b e : K) : IsInteger e → (a * b) ^ e = a ^ e * b ^ e := power_mul a b
theorem power_power (b d e : K) : IsInteger d → IsInteger e → (b ^ d) ^ e = b ^ (d * e) := Family.power_power b
theorem bernoulli (b e : K) (he : IsInteger e) (h : b ≥ 0 ∧ e ≥ 0) : b ^ e ≥ 1 + e * (b - 1) := by
  refine (IsInteger.ofNat 0).induction (fun e => 1 + e * (b - 1) ≤ b ^ e) he h.2
    (by rw [Family.power_zero]; grind only) fun i hi low ih => ?_
  have := OrderedRing.mul_le_mul_of_nonneg_right ih h.1
  have := OrderedRing.mul_nonneg low (OrderedRing.sq_nonneg (a := b - 1))
  rw [power_succ hi (.inr low)]; grind only
end Law

/-- Between an integer with `P` and a greater one without it, `P` ends somewhere. -/
theorem exists_boundary (P : K → Prop) (first : IsInteger low) (last : IsInteger high) (order : low ≤ high)
    (holds : P low) (fails : ¬ P high) : ∃ i, IsInteger i ∧ low ≤ i ∧ P i ∧ ¬ P (i + 1) :=
  byContradiction fun none => fails <| first.induction P last order holds
    fun i hi above ih => byContradiction fun ends => none ⟨i, hi, above, ih, ends⟩

theorem exists_ceil_log2 (sign : 0 < z) : ∃ n : K, IsInteger n ∧ power 2 n < 2 * z ∧ z ≤ power 2 n := by
  have large (y : K) (sign : 0 < y) : ∃ n : K, IsInteger n ∧ 0 ≤ n ∧ y < power 2 n := by
    have integer : IsInteger (floor y + 1) := (IsInteger.cast _).succ
    have bounds := HasFloor.between y
    have := Law.bernoulli 2 _ integer (by grind only)
    exact ⟨_, integer, by grind only⟩
  have ⟨high, last, _, above⟩ := large z sign
  have ⟨n, first, _, below⟩ := large z⁻¹ (Field.IsOrdered.inv_pos_iff.2 sign)
  have small : power 2 (-n) < z := by
    rw [← Semiring.one_mul z⁻¹, Field.IsOrdered.mul_inv_lt_iff_lt_mul _ _ sign] at below
    rwa [power_neg _ first, ← Semiring.one_mul (power 2 n)⁻¹,
      Field.IsOrdered.mul_inv_lt_iff_lt_mul _ _ (power_pos first (by grind only)), CommSemiring.mul_comm]
  clear below
  have ⟨i, hi, _, low, high⟩ :=
    exists_boundary (power 2 · < z) first.neg last (by grind only) small (by grind only)
  have := power_succ (b := 2) hi (.inl (by grind only))
  exact ⟨i + 1, hi.succ, by grind only⟩
theorem ceil_log2_spec (sign : 0 < z) : power 2 (ceil_log2 z) < 2 * z ∧ z ≤ power 2 (ceil_log2 z) := by
  rw [ceil_log2, dif_pos (exists_ceil_log2 sign)]; exact (exists_ceil_log2 sign).choose_spec.2
theorem IsInteger.ceil_log2 (z : K) : IsInteger (ceil_log2 z) := by
  unfold Family.ceil_log2; split
  next h => exact h.choose_spec.1
  next => exact ofNat 0
theorem Law.logarithm (z : K) (sign : z > 0) : 2 ^ ceil_log2 z < 2 * z ∧ 2 * z ≤ 2 * 2 ^ ceil_log2 z := by
  have := ceil_log2_spec sign; grind only

/-! Ranges and loops -/

theorem mem_indices : j ∈ indices low high ↔ InRange j low high := by
  have range (n : Int) : InRange (n : K) low high ↔ -n ≤ OrderedField.floor (-low) ∧ n ≤ OrderedField.floor high := by
    simp only [InRange, IsInteger.cast, true_and, le_floor, Ring.intCast_neg]; generalize (n : K) = x; grind only
  simp only [indices, ceil, floor, ← Ring.intCast_neg, ← Ring.intCast_add, List.mem_map, List.mem_range]
  constructor
  · rintro ⟨k, _, rfl⟩; rw [range]; omega
  · intro h; obtain ⟨n, rfl⟩ := h.1.witness; rw [range] at h
    exact ⟨(n + OrderedField.floor (-low)).toNat, by omega, congrArg _ (by omega)⟩
theorem indices_empty (h : ¬ low ≤ high) : indices low high = [] :=
  List.eq_nil_iff_forall_not_mem.2 fun _ inside => have ⟨_, p, q⟩ := mem_indices.1 inside; h (Std.le_trans p q)
theorem indices_last (integer : IsInteger high) (order : low ≤ high) :
    indices low high = indices low (high + -1) ++ [high] := by
  obtain ⟨n, rfl⟩ := integer.witness
  have : -n ≤ OrderedField.floor (-low) := by
    rw [le_floor, Ring.intCast_neg]; generalize (n : K) = x at order; grind only
  rw [← Ring.intCast_one (α := K)]
  simp only [indices, ceil, floor, ← Ring.intCast_neg, ← Ring.intCast_add, floor_cast]
  rw [show (n + OrderedField.floor (-low) + 1).toNat = (n + -1 + OrderedField.floor (-low) + 1).toNat + 1 by omega,
    List.range_succ, List.map_append, List.map_singleton]
  congr 3; omega
theorem indices_first (integer : IsInteger low) (order : low ≤ high) :
    indices low high = low :: indices (low + 1) high := by
  obtain ⟨n, rfl⟩ := integer.witness
  have := le_floor.2 order
  simp only [indices, ceil, floor, ← cast_succ, ← Ring.intCast_neg, ← Ring.intCast_add, floor_cast]
  rw [show (OrderedField.floor high + -n + 1).toNat = (OrderedField.floor high + -(n + 1) + 1).toNat + 1 by omega,
    List.range_succ_eq_map, List.map_cons, List.map_map]
  congr 2
  · omega
  · funext k; exact congrArg Int.cast (by omega)

/-- Induction on the iterations of a loop. -/
theorem range_induction (P : K → Prop) (first : IsInteger low) (last : IsInteger high) (order : low + -1 ≤ high)
    (base : P (low + -1)) (step : ∀ i, InRange i low high → P (i + -1) → P i) : P high :=
  first.pred.induction (fun i => i ≤ high → P i) last order (fun _ => base)
    (fun i hi above ih below =>
      step _ ⟨hi.succ, by grind only, below⟩ ((by grind only : i = i + 1 + -1) ▸ ih (by grind only)))
    (Std.le_refl _)
theorem loop_empty (low : K) (state : State) (body) : loop low (low + -1) state body = state := by
  rw [loop, indices_empty (by grind only)]; rfl
theorem loop_last (h : InRange j low high) (state : State) (body) :
    loop low j state body = body j (loop low (j + -1) state body) := by
  simp only [loop, indices_last h.1 h.2.1, List.foldl_append, List.foldl]

/-- Hoare's rule, for any number of runs at once. -/
theorem loop_rule {Run State : Type} (low high : K) (state : Run → State) (body : Run → K → State → State)
    (invariant : K → (Run → State) → Prop) (first : IsInteger low) (last : IsInteger high)
    (order : low + -1 ≤ high) (base : invariant (low + -1) state)
    (step : ∀ i state, InRange i low high → invariant (i + -1) state → invariant i fun r => body r i (state r)) :
    invariant high fun r => loop low high (state r) (body r) :=
  range_induction (fun i => invariant i fun r => loop low i (state r) (body r)) first last order
    (by simpa only [loop_empty]) fun i inside ih => by simpa only [loop_last inside] using step i _ inside ih

theorem keep_nonneg (depth value : K) (h : value ≥ 0) : keep depth value = value := by
  simp only [keep, select, relu, max]; grind only

/-! Sums, products and extrema -/

theorem entries_congr (h : ∀ j, InRange j low high → f j = g j) : entries low high f = entries low high g :=
  List.map_congr_left fun j inside => h j (mem_indices.1 inside)
/-- What holds of the entries and of `start`, and is preserved by `combine`, holds of their fold. -/
theorem fold_closed (P : K → Prop) {combine : K → K → K} {start : K} (base : P start)
    (closed : ∀ a b, P a → P b → P (combine a b)) (h : ∀ j, InRange j low high → P (f j)) :
    P ((entries low high f).foldr combine start) :=
  List.foldrRecOn _ _ base fun _ ih _ inside =>
    have ⟨j, member, value⟩ := List.mem_map.1 inside
    closed _ _ (value ▸ h j (mem_indices.1 member)) ih
theorem maximum_closed (P : K → Prop) (empty : indices low high = [] → P 0) (h : ∀ j, InRange j low high → P (f j)) :
    P (maximum low high f) := by
  refine fold_closed P ?_ (fun _ _ _ _ => by unfold max; split <;> assumption) h
  unfold entries
  match list : indices low high with
  | [] => exact empty list
  | j :: _ => exact h j (mem_indices.1 (list ▸ List.mem_cons_self))
theorem le_maximum (f : K → K) (h : InRange j low high) : f j ≤ maximum low high f := by
  have inside : f j ∈ entries low high f := List.mem_map_of_mem (mem_indices.2 h)
  unfold maximum; generalize (entries low high f).headD 0 = start; generalize entries low high f = list at inside
  induction list with
  | nil => contradiction
  | cons _ _ ih => rw [List.mem_cons] at inside; rw [List.foldr_cons, max]; grind only

namespace Law
variable (low high : K) (f g : K → K)

theorem sum_empty : low ≤ high ∨ sum low high f = 0 :=
  (Classical.em _).imp_right fun h => by rw [sum, entries, indices_empty h]; rfl
theorem prod_empty : low ≤ high ∨ prod low high f = 1 :=
  (Classical.em _).imp_right fun h => by rw [prod, entries, indices_empty h]; rfl
theorem sum_first (integer : IsInteger low) (order : low ≤ high) : sum low high f = sum (low + 1) high f + f low := by
  rw [sum, entries, indices_first integer order]; exact Semiring.add_comm _ _
theorem prod_first (integer : IsInteger low) (order : low ≤ high) :
    prod low high f = prod (low + 1) high f * f low := by
  rw [prod, entries, indices_first integer order]; exact CommSemiring.mul_comm _ _
theorem sum_last (integer : IsInteger high) (order : low ≤ high) :
    sum low high f = sum low (high + -1) f + f high := by
  simp only [sum, entries, indices_last integer order]
  induction indices low (high + -1) <;> simp only [List.cons_append, List.nil_append, List.map, List.foldr] <;> grind only
theorem prod_last (integer : IsInteger high) (order : low ≤ high) :
    prod low high f = prod low (high + -1) f * f high := by
  simp only [prod, entries, indices_last integer order]
  induction indices low (high + -1) <;> simp only [List.cons_append, List.nil_append, List.map, List.foldr] <;> grind only
theorem sum_nonnegative : (∀ j, InRange j low high → f j ≥ 0) → sum low high f ≥ 0 :=
  fold_closed (0 ≤ ·) (Std.le_refl _) (by grind only)
theorem prod_nonnegative : (∀ j, InRange j low high → f j ≥ 0) → prod low high f ≥ 0 :=
  fold_closed (0 ≤ ·) OrderedRing.zero_le_one fun _ _ => OrderedRing.mul_nonneg

theorem max_bound (j) : InRange j low high → f j ≤ maximum low high f := le_maximum f
theorem min_bound (j) (h : InRange j low high) : f j ≥ minimum low high f := by
  have := le_maximum (fun j => -f j) h; unfold minimum; grind only
theorem max_attained (integer : IsInteger low) (order : low ≤ high) :
    ¬ ∀ j, InRange j low high → f j < maximum low high f := fun h =>
  Std.lt_irrefl (maximum_closed (· < maximum low high f) (by rw [indices_first integer order]; nofun) h)
theorem min_attained (integer : IsInteger low) (order : low ≤ high) :
    ¬ ∀ j, InRange j low high → f j > minimum low high f := fun h =>
  max_attained low high (fun j => -f j) integer order fun j inside => by
    have := h j inside; unfold minimum at this; grind only

/-! The laws below bring terms into their normal form. -/

theorem sum_add : sum low high (fun j => f j + g j) = sum low high f + sum low high g := by
  simp only [sum, entries]; induction indices low high <;> simp only [List.map, List.foldr] <;> grind only
theorem sum_mul (a : K) : sum low high (fun j => a * f j) = a * sum low high f := by
  simp only [sum, entries]; induction indices low high <;> simp only [List.map, List.foldr] <;> grind only
theorem length_indices : ((indices low high).length : Int) = sum low high fun _ => 1 := by
  rw [sum, entries]
  induction indices low high with
  | nil => exact Ring.intCast_zero
  | cons _ _ ih => rw [List.length_cons, Int.natCast_succ, cast_succ, ih]; exact Semiring.add_comm _ _
theorem sum_one : (sum low high fun _ => 1 : K) = relu (floor high + floor (-low) + 1) := by
  rw [← length_indices, relu, max, ← Ring.intCast_zero (α := K)]
  simp only [indices, List.length_map, List.length_range, floor, ← Ring.intCast_add, ← cast_succ, cast_le]
  split <;> exact congrArg Int.cast (by omega)

theorem max_relu (a b : K) : max a b = b + relu (a - b) := by simp only [relu, max]; grind only
theorem min_relu (a b : K) : min a b = a - relu (a - b) := by simp only [relu, min, max]; grind only
theorem abs_relu (z : K) : abs z = 2 * relu z - z := by simp only [abs, relu, max]; grind only
theorem relu_on (z : K) : 0 ≤ z → relu z = z := by simp only [relu, max]; grind only
theorem relu_off (z : K) : z ≤ 0 → relu z = 0 := fun h => if_pos h
theorem step_on (z : K) : 0 ≤ z → step z = 1 := fun h => if_pos h
theorem step_off (z : K) : ¬ 0 ≤ z → step z = 0 := fun h => if_neg h
theorem select_true (p : Prop) (a b : K) : p → select p a b = a := fun h => if_pos h
theorem select_false (p : Prop) (a b : K) : ¬ p → select p a b = b := fun h => if_neg h
theorem select_same (p : Prop) (a : K) : select p a a = a := by unfold select; split <;> rfl
theorem floor_value (z e : K) (h : IsInteger e) (bounds : e ≤ z ∧ z < e + 1) : floor z = e := by
  have integer : IsInteger (floor z) := .cast _
  have := h.gap integer; have := integer.gap h; have := HasFloor.between z; grind only
theorem ceil_log2_value (z e : K) (h : IsInteger e) (bounds : 2 ^ e < 2 * z ∧ z ≤ 2 ^ e) : ceil_log2 z = e := by
  have integer := IsInteger.ceil_log2 z
  have := ceil_log2_spec (z := z) (by have := power_pos (b := 2) h; grind only)
  have := h.gap integer; have := integer.gap h
  have := power_increasing 2 _ _ h integer; have := power_increasing 2 _ _ integer h; grind only
theorem inv_value (z a : K) : z * a = 1 ∨ z = 0 ∧ a = 0 → z⁻¹ = a := by grind only
theorem inv_mul (a b : K) : (a * b)⁻¹ = a⁻¹ * b⁻¹ := Field.inv_mul a b
theorem inv_inv (z : K) : z⁻¹⁻¹ = z := Field.inv_inv z
theorem power_one (b : K) : b ^ 1 = b := by
  rw [← Ring.intCast_one (α := K), power_cast, Field.zpow_one]
theorem power_neg (b e : K) : IsInteger e → b ^ (-e) = b⁻¹ ^ e := fun h => by
  rw [Family.power_neg b h, power_inv b h]
theorem power_inv (b e : K) : IsInteger e → b⁻¹ ^ e = (b ^ e)⁻¹ := Family.power_inv b
theorem one_power (e : K) : IsInteger e → 1 ^ e = 1 := Family.one_power
theorem power_mul (b d e : K) (hd : IsInteger d) (he : IsInteger e) : b ^ (d * e) = (b ^ d) ^ e :=
  (Family.power_power b hd he).symm
end Law

/-! Witnesses. Each is a value at which `P` fails, if it fails anywhere. -/

/-- An integer with the property `P`, or 0 if there is none. -/
def chooseInteger (P : K → Prop) : K := if h : ∃ j, IsInteger j ∧ P j then h.choose else 0
theorem IsInteger.choose (P : K → Prop) : IsInteger (chooseInteger P) := by
  unfold chooseInteger; split
  next h => exact h.choose_spec.1
  next => exact ofNat 0
theorem chooseInteger_spec {P : K → Prop} (h : ∃ j, IsInteger j ∧ P j) : P (chooseInteger P) := by
  rw [chooseInteger, dif_pos h]; exact h.choose_spec.2

def IsLeastFailure (low high : K) (P : K → Prop) (w : K) : Prop :=
  (low ≤ w ∧ w ≤ high) ∧ ¬ P w ∧ ∀ j, InRange j low (w + -1) → P j
def IsGreatestFailure (low high : K) (P : K → Prop) (w : K) : Prop :=
  (low ≤ w ∧ w ≤ high) ∧ ¬ P w ∧ ∀ j, InRange j (w + 1) high → P j
def realWitness (P : K → Prop) : K := if h : ∃ u, ¬ P u then h.choose else 0

theorem exists_least_failure {P : K → Prop} (inside : InRange j low high) (fails : ¬ P j) :
    ∃ w, IsInteger w ∧ IsLeastFailure low high P w := by
  have bounds := HasFloor.between low; have ⟨integer, _, _⟩ := inside
  have ⟨i, hi, _, holds, ends⟩ := exists_boundary (fun i => ∀ k, InRange k low i → P k) (low := floor low + -1)
    (IsInteger.cast _).pred integer (by grind only) (fun _ ⟨_, _, _⟩ => by grind only)
    fun h => fails (h j ⟨integer, ‹_›, Std.le_refl _⟩)
  obtain ⟨k, ⟨hk, _, _⟩, _⟩ := not_forall.1 ends |>.imp fun _ => not_imp.1
  have := hi.gap hk; have := hi.gap integer
  have := fun h => holds k ⟨hk, ‹_›, h⟩; have := fun h => holds j ⟨integer, ‹_›, h⟩
  exact ⟨k, hk, by grind only, ‹_›, fun l ⟨hl, above, _⟩ => holds l ⟨hl, above, by grind only⟩⟩

theorem Law.least_witness (low high : K) (P : K → Prop) :
    (∀ j, InRange j low high → P j) ∨ IsLeastFailure low high P (chooseInteger (IsLeastFailure low high P)) :=
  (Classical.em _).imp_right fun h =>
    have ⟨_, h⟩ := not_forall.1 h
    chooseInteger_spec (exists_least_failure (not_imp.1 h).1 (not_imp.1 h).2)
theorem Law.greatest_witness (low high : K) (P : K → Prop) :
    (∀ j, InRange j low high → P j) ∨
      IsGreatestFailure low high P (chooseInteger (IsGreatestFailure low high P)) := by
  refine (Classical.em _).imp_right fun h => chooseInteger_spec ?_
  obtain ⟨j, ⟨integer, _, _⟩, fails⟩ := not_forall.1 h |>.imp fun _ => not_imp.1
  have ⟨w, hw, _, fails, others⟩ := exists_least_failure (P := fun j => P (-j)) (low := -high) (high := -low)
    ⟨integer.neg, by grind only, by grind only⟩ (by rwa [AddCommGroup.neg_neg])
  exact ⟨-w, hw.neg, by grind only, fails, fun l ⟨hl, _, _⟩ =>
    AddCommGroup.neg_neg l ▸ others (-l) ⟨hl.neg, by grind only, by grind only⟩⟩
theorem Law.real_witness (P : K → Prop) : (∀ u, P u) ∨ ¬ P (realWitness P) :=
  (Classical.em _).imp_right fun h => by rw [realWitness, dif_pos (not_forall.1 h)]; exact (not_forall.1 h).choose_spec
end ExactNets.Family
end
