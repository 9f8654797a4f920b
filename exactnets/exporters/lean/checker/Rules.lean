import Circuit
/-! ## The rules

These are the steps of a certificate. Below, the gate `y` has the argument `Z / D`. -/
noncomputable section
namespace ExactNets
open Lean Lean.Grind
variable {K : Type} [OrderedField K] {v : Nat → K} {c : Circuit}

structure Fact where (premises conclusions : Known)
def Fact.Holds (v : Nat → K) (fact : Fact) : Prop := AllHold v fact.premises → AllHold v fact.conclusions

inductive Step
  | linear (y : Nat)
  | on (y : Nat) (reason : Reason)
  | off (y : Nat) (reason : Reason)
  | relu (y : Nat)
  | chord (y : Nat) (l u d : Int) (above below : Reason)
  | one (y : Nat) (reason : Reason)
  | zero (y : Nat) (reason : Reason)
  | floor (y : Nat)
  | product (i j : Nat)
  | times (i : Nat) (g : Row)
  | square (g : Row)
  | sum (result : Constraint) (reason : Reason)
  | use (fact : Nat) (reasons : List Reason)

def Circuit.Z (c : Circuit) (y : Nat) : Row := (c.gate y).argument.row
def Circuit.D (c : Circuit) (y : Nat) : Int := (c.gate y).argument.denominator
/-- `Z - D·y` -/
def Circuit.gap (c : Circuit) (y : Nat) : Row := .cons y (negated (c.D y)) (c.Z y)

/-- What a step needs. It may use the first `count` facts. -/
def Step.allowed (c : Circuit) (facts : RArray Fact) (count : Nat) (known : Known) : Step → Bool
  | linear y => c.is .linear y
  | on y reason => (c.is .relu y).and' (known.shows reason .ge (c.Z y))
  | off y reason => (c.is .relu y).and' (known.shows reason .ge (c.Z y).negate)
  | relu y => c.is .relu y
  | chord y l u d above below =>
    c.is .relu y && !isPositive l && !isPositive (negated u)
      && known.shows above .ge (.cons 0 (-(l * c.D y)) ((c.Z y).scale d))
      && known.shows below .ge (.cons 0 (u * c.D y) ((c.Z y).scale (-d)))
  | one y reason => c.is .step y && known.shows reason .ge (c.Z y)
  | zero y reason => c.is .step y && known.shows reason .gt (c.Z y).negate
  | floor y => c.is .floor y && c.floors
  | product i j => c.canMultiply (known.get j).row (known.get i).row
  | times i g => (known.get i).relation matches .eq && c.canMultiply g (known.get i).row
  | square g => c.canMultiply g g
  | sum result reason => known.shows reason result.relation result.row
  | use fact reasons => (Nat.ble fact.succ count).and' (known.showsAll (facts.get fact).premises reasons)

/-- What is known after it. -/
def Step.learn (c : Circuit) (facts : RArray Fact) (known : Known) : Step → Known
  | linear y | on y _ => ⟨.eq, c.gap y⟩ :: known
  | off y _ | zero y _ => ⟨.eq, .cons y 1 .nil⟩ :: known
  | relu y => ⟨.ge, (c.gap y).negate⟩ :: ⟨.ge, .cons y 1 .nil⟩ :: known
  | chord y l u d _ _ =>
    ⟨.ge, .cons y ((l - u) * d * c.D y) (.cons 0 (-(u * l * c.D y)) ((c.Z y).scale (u * d)))⟩ :: known
  | one y _ => ⟨.eq, .cons y 1 (.cons 0 (-1) .nil)⟩ :: known
  | floor y => ⟨.gt, .cons 0 (c.D y) (c.gap y).negate⟩ :: ⟨.ge, c.gap y⟩ :: known
  | product i j =>
    ⟨(known.get i).relation.mul (known.get j).relation, c.multiply (known.get j).row (known.get i).row⟩ :: known
  | times i g => ⟨.eq, c.multiply g (known.get i).row⟩ :: known
  | square g => ⟨.ge, c.multiply g g⟩ :: known
  | sum result _ => result :: known
  | use fact _ => (facts.get fact).conclusions ++ known

namespace Circuit.Computes
variable (hv : c.Computes v)
include hv

theorem argument (y) : (c.Z y).value v = c.D y * (c.gate y).argument.value v := by
  have := cast_pos (K := K) (hv.positive y)
  simp only [Z, D, Form.value]
  generalize ((c.gate y).argument.denominator : K) = d at *; grind only

theorem sign (y) (r : Relation) (a : K) : r.Holds (c.D y * a) ↔ r.Holds a :=
  Relation.scaled (cast_pos (hv.positive y))

theorem linear (kind : (c.gate y).kind = .linear) : v y = (c.gate y).argument.value v := by
  have ⟨_, value⟩ := hv.gate y; simpa only [Gate.value, kind] using value
theorem relu (kind : (c.gate y).kind = .relu) : v y = relu ((c.gate y).argument.value v) := by
  have ⟨_, value⟩ := hv.gate y; simpa only [Gate.value, kind] using value
theorem step (kind : (c.gate y).kind = .step) : v y = step ((c.gate y).argument.value v) := by
  have ⟨_, value⟩ := hv.gate y; simpa only [Gate.value, kind] using value
theorem floor (kind : (c.gate y).kind = .floor) : v y = floor ((c.gate y).argument.value v) := by
  have ⟨_, value⟩ := hv.gate y; simpa only [Gate.value, kind] using value

theorem relu_cases (kind : (c.gate y).kind = .relu) :
    0 < (c.Z y).value v ∧ (c.Z y).value v = c.D y * v y ∧ 0 ≤ v y ∨ (c.Z y).value v ≤ 0 ∧ v y = 0 := by
  have sign := hv.sign y .gt ((c.gate y).argument.value v)
  rw [hv.relu kind, hv.argument, ExactNets.relu, max]
  simp only [Relation.Holds] at sign
  split <;> generalize (c.D y : K) * (c.gate y).argument.value v = z at * <;> grind only

theorem step_cases (kind : (c.gate y).kind = .step) :
    0 ≤ (c.Z y).value v ∧ v y = 1 ∨ ¬ 0 ≤ (c.Z y).value v ∧ v y = 0 := by
  have sign := hv.sign y .ge ((c.gate y).argument.value v)
  simp only [Relation.Holds] at sign
  rw [hv.step kind, hv.argument, ExactNets.step, sign]; split <;> simp [*]

theorem floor_bounds (kind : (c.gate y).kind = .floor) (floors : c.floors) :
    0 ≤ (c.gap y).value v ∧ 0 < c.D y - (c.gap y).value v := by
  have ⟨low, high⟩ : v y ≤ (c.gate y).argument.value v ∧ (c.gate y).argument.value v < v y + 1 :=
    hv.floor kind ▸ (hv.floors floors).between _
  have low := (hv.sign y .ge ((c.gate y).argument.value v - v y)).2 (by show _ ≤ _; grind only)
  have high := (hv.sign y .gt (v y + 1 - (c.gate y).argument.value v)).2 (by show _ < _; grind only)
  simp only [gap, Row.value, hv.argument, negated_eq, Ring.intCast_neg]
  exact ⟨cast (congrArg (0 ≤ ·) (by grind only)) low, cast (congrArg (0 < ·) (by grind only)) high⟩
end Circuit.Computes

theorem Step.sound {facts : RArray Fact} {s : Step} (hv : c.Computes v)
    (earlier : ∀ i < count, (facts.get i).Holds v) (holds : AllHold v known) (h : s.allowed c facts count known) :
    AllHold v (s.learn c facts known) := by
  have shown {reason wanted f} := Known.shows_sound (reason := reason) (wanted := wanted) (f := f) hv.one holds
  cases s <;> simp only [allowed, Bool.and'_eq_and, Bool.and_eq_true, Circuit.is_iff] at h <;>
    simp only [learn, allHold_cons, holds, and_true, Constraint.Holds]
  case linear y => simp [Circuit.gap, hv.argument, hv.linear h]; grind only
  case on | off =>
    have sign := shown h.2; have cases := hv.relu_cases h.1
    simp [Circuit.gap] at sign ⊢; grind only
  case relu y =>
    rcases hv.relu_cases h with ⟨_, on, _⟩ | ⟨_, off⟩ <;> simp [Circuit.gap, *] <;> grind only
  case chord y l u d _ _ =>
    -- The new row is `u·(d·Z - l·D)` where the gate is off, and `-l·(u·D - d·Z)` where it is on.
    obtain ⟨⟨⟨⟨kind, low⟩, high⟩, above⟩, below⟩ := h
    simp [← Bool.not_eq_true] at low high
    rcases hv.relu_cases kind with ⟨_, on, _⟩ | ⟨_, off⟩
    · refine cast (congrArg (0 ≤ ·) ?_) (OrderedRing.mul_nonneg (cast_nonneg (m := -l) (by omega)) (shown below))
      simp [on]; grind only
    · refine cast (congrArg (0 ≤ ·) ?_) (OrderedRing.mul_nonneg (cast_nonneg (m := u) (by omega)) (shown above))
      simp [off]; grind only
  case one | zero =>
    have sign := shown h.2; have cases := hv.step_cases h.1
    simp [hv.one] at sign ⊢; grind only
  case floor y => simpa [hv.one, Ring.sub_eq_add_neg] using (hv.floor_bounds h.1 h.2).symm
  case product i j =>
    exact Circuit.value_multiply hv h ▸ Relation.product (Known.get_holds holds i) (Known.get_holds holds j)
  case times i g =>
    have zero := Known.get_holds holds i
    cases relation : (known.get i).relation <;> simp [relation] at h zero
    simp [Circuit.value_multiply hv h, zero]
  case square g =>
    simpa [Circuit.value_multiply hv h, Semiring.pow_two] using OrderedRing.sq_nonneg (a := g.value v)
  case sum => exact shown h
  case use i _ =>
    exact List.forall_mem_append.2
      ⟨earlier i (Nat.le_of_ble_eq_true h.1) (Known.showsAll_sound hv.one holds h.2), holds⟩

inductive Proof
  | step (step : Step) (rest : Proof)
  | split (f : Row) (first second : Proof)
  | cut (n : Row) (k : Int) (first second : Proof)
  | close (reasons : List Reason)
  | absurd (reason : Reason)

def Proof.shows (c : Circuit) (facts : RArray Fact) (count : Nat) (goals : Known) (proof : Proof) :
    Known → Bool :=
  proof.rec
    (step := fun s _ rest known => (s.allowed c facts count known).and' (rest (s.learn c facts known)))
    (split := fun f _ _ first second known =>
      (first (⟨.ge, f⟩ :: known)).and' (second (⟨.gt, f.negate⟩ :: known)))
    (cut := fun n k _ _ first second known => (c.isWhole n).and'
      ((first (⟨.ge, .cons 0 k n.negate⟩ :: known)).and' (second (⟨.ge, .cons 0 (-k - 1) n⟩ :: known))))
    (close := fun reasons known => known.showsAll goals reasons)
    (absurd := fun reason known => known.shows reason .gt .nil)

theorem Proof.sound {facts : RArray Fact} {proof : Proof} (hv : c.Computes v)
    (earlier : ∀ i < count, (facts.get i).Holds v) (holds : AllHold v known)
    (h : proof.shows c facts count goals known) : AllHold v goals := by
  induction proof generalizing known with
  | step s _ rest => exact rest (Step.sound hv earlier holds (both_true h).1) (both_true h).2
  | split f _ _ first second =>
    by_cases side : 0 ≤ f.value v
    · exact first (by simpa [holds]) (both_true h).1
    · exact second (by simp [holds]; grind only) (both_true h).2
  | cut n k _ _ first second =>
    have ⟨m, whole⟩ := Circuit.isWhole_sound hv (both_true h).1
    have ⟨h₁, h₂⟩ := both_true (both_true h).2
    by_cases side : m ≤ k
    · exact first (by simpa [holds, hv.one, whole] using cast_nonneg (K := K) (m := k + -m) (by omega)) h₁
    · exact second (by simpa [holds, hv.one, whole] using cast_nonneg (K := K) (m := -k - 1 + m) (by omega)) h₂
  | close => exact Known.showsAll_sound hv.one holds h
  | absurd => have : (0 : K) < 0 := Known.shows_sound hv.one holds h; grind only

/-- Each of the first `count` facts has a proof from those before it. -/
def Proved (c : Circuit) (facts : RArray Fact) (count : Nat) : Prop :=
  ∀ i < count, ∃ proof : Proof, proof.shows c facts i (facts.get i).conclusions (facts.get i).premises

def proves (c : Circuit) (facts : RArray Fact) (stop : Nat) : List Proof → (start : Nat) → Bool
  | [], i => Nat.beq i stop
  | proof :: proofs, i =>
    (proof.shows c facts i (facts.get i).conclusions (facts.get i).premises).and'
      (proves c facts stop proofs i.succ)

theorem Proved.none : Proved c facts 0 := nofun
theorem Proved.more (before : Proved c facts start) (proofs) (h : proves c facts stop proofs start) :
    Proved c facts stop := by
  induction proofs generalizing start with
  | nil => exact Nat.eq_of_beq_eq_true h ▸ before
  | cons proof _ ih =>
    exact ih (fun i _ => if last : i = start then last ▸ ⟨proof, (both_true h).1⟩ else before i (by omega))
      (both_true h).2

theorem Proved.hold (proved : Proved c facts count) (hv : c.Computes v) (i) :
    i < count → (facts.get i).Holds v := by
  induction i using Nat.strongRecOn with
  | ind i earlier =>
    intro less premises
    have ⟨_, h⟩ := proved i less
    exact Proof.sound hv (fun j _ => earlier j ‹_› (by omega)) premises h
end ExactNets
end
