import Numbers
/-! ## Rows, constraints, and the reasons that show them

Lean's kernel spends its time here. It unfolds a recursor faster than a `match`, so the inner loops are written
with recursors, and the lemma beside each says what it computes. -/
noncomputable section
namespace ExactNets
open Lean.Grind
variable {K : Type} [OrderedField K] {v : Nat → K}
attribute [scoped simp] Ring.intCast_add Ring.intCast_mul Ring.intCast_neg Ring.intCast_sub Ring.intCast_zero
  Ring.intCast_one Semiring.mul_zero Semiring.zero_mul Semiring.add_zero Semiring.mul_one Semiring.one_mul

def minus (m n : Nat) : Int := (Nat.ble n m).rec (.negSucc (Nat.sub n m.succ)) (.ofNat (Nat.sub m n))
def plus (a b : Int) : Int :=
  a.rec (fun m => b.rec (fun n => .ofNat (Nat.add m n)) fun n => minus m n.succ)
    fun m => b.rec (fun n => minus n m.succ) fun n => .negSucc (Nat.add m n).succ
def times (a b : Int) : Int :=
  a.rec (fun m => b.rec (fun n => .ofNat (Nat.mul m n)) fun n => minus .zero (Nat.mul m n.succ))
    fun m => b.rec (fun n => minus .zero (Nat.mul m.succ n)) fun n => .ofNat (Nat.mul m.succ n.succ)
def negated (a : Int) : Int := a.rec (minus .zero) fun n => .ofNat n.succ
def isPositive (a : Int) : Bool := a.rec (Nat.ble (nat_lit 1)) fun _ => false
def isZero (a : Int) : Bool := a.rec (Nat.beq (nat_lit 0)) fun _ => false

@[simp] theorem minus_eq : minus m n = (m : Int) - n := by
  unfold minus; cases h : Nat.ble n m <;> simp [← Bool.not_eq_true] at h ⊢ <;> omega
@[simp] theorem plus_eq : plus a b = a + b := by cases a <;> cases b <;> simp [plus] <;> omega
@[simp] theorem times_eq : times a b = a * b := by
  cases a <;> cases b <;> simp only [times, minus_eq] <;> simp [Int.negSucc_eq, Int.mul_neg, Int.neg_mul]
@[simp] theorem negated_eq : negated a = -a := by cases a <;> simp [negated] <;> omega
@[simp] theorem isPositive_iff : isPositive a ↔ 0 < a := by cases a <;> simp only [isPositive] <;> simp <;> omega
@[simp] theorem isZero_iff : isZero a ↔ a = 0 := by cases a <;> simp only [isZero] <;> simp <;> omega

theorem both_true {a b : Bool} (h : a.and' b) : a ∧ b := by simpa using h
theorem cast_pos {m : Int} (h : 0 < m) : (0 : K) < m := OrderedRing.pos_intCast_of_pos m h
theorem cast_nonneg {m : Int} (h : 0 ≤ m) : (0 : K) ≤ m := OrderedRing.nonneg_intCast_of_nonneg m h

/-- A sum of variables with integer coefficients. Variable 0 is the constant 1. -/
inductive Row | nil | cons (i : Nat) (a : Int) (rest : Row)

namespace Row
@[simp] def value (v : Nat → K) : Row → K
  | nil => 0
  | cons i a rest => a * v i + rest.value v

def insert (i : Nat) (a : Int) (r : Row) : Row :=
  r.rec (cons i a nil) fun j b rest inserted => (Nat.beq i j).rec (cons j b inserted) (cons j (plus a b) rest)
@[simp] theorem value_insert : (insert i a r).value v = a * v i + r.value v := by
  induction r with
  | nil => rfl
  | cons j b rest ih =>
    simp only [insert] at ih ⊢
    cases h : Nat.beq i j
    · simp only [value, ih]; grind only
    · simp [Nat.eq_of_beq_eq_true h]; grind only

def addMultiple (total : Row) (k : Int) (r : Row) : Row := r.rec total fun i a _ sum => insert i (times k a) sum
@[simp] theorem value_addMultiple : (addMultiple total k r).value v = total.value v + k * r.value v := by
  induction r <;> simp_all [addMultiple]; grind only

def scale (k : Int) (r : Row) : Row := r.rec nil fun i a _ scaled => cons i (times k a) scaled
@[simp] theorem value_scale : (scale k r).value v = k * r.value v := by
  induction r <;> simp_all [scale]; grind only

def negate (r : Row) : Row := r.rec nil fun i a _ rest => cons i (negated a) rest
@[simp] theorem value_negate : (negate r).value v = -r.value v := by
  induction r <;> simp_all [negate] <;> grind only

def all (p : Nat → Int → Bool) (r : Row) : Bool := r.rec true fun i a _ rest => (p i a).rec false rest
@[simp] theorem all_cons : all p (cons i a r) ↔ p i a ∧ all p r := by
  simp only [all]; cases p i a <;> simp

def vanishes (r : Row) : Bool := r.all fun _ a => isZero a
theorem value_of_vanishes (h : vanishes r) : r.value v = 0 := by
  induction r <;> simp_all [vanishes]
end Row

/-- `= 0`, `≥ 0` or `> 0`. -/
inductive Relation | eq | ge | gt

namespace Relation
@[simp] def Holds : Relation → K → Prop
  | eq, a => a = 0
  | ge, a => 0 ≤ a
  | gt, a => 0 < a

theorem scaled {r : Relation} {s a : K} (h : 0 < s) : r.Holds (s * a) ↔ r.Holds a := by
  have above := Field.IsOrdered.mul_lt_mul_iff_of_pos_left (a := 0) (b := a) h
  have below := Field.IsOrdered.mul_lt_mul_iff_of_pos_left (a := a) (b := 0) h
  rw [Semiring.mul_zero] at above below
  generalize s * a = b at *
  cases r <;> simp only [Holds] <;> grind only

/-- An inequality takes only a positive multiplier. -/
def allows (r : Relation) (m : Int) : Bool := r.rec true (isPositive m) (isPositive m)
theorem multiple {r : Relation} {a : K} (h : r.Holds a) (allowed : r.allows m) : r.Holds (m * a) := by
  cases r
  · simp_all
  all_goals exact (scaled (cast_pos (isPositive_iff.1 allowed))).2 h

def add (r s : Relation) : Relation := r.rec s (s.rec ge ge gt) gt
theorem sum {r s : Relation} {a b : K} (h : r.Holds a) (g : s.Holds b) : (r.add s).Holds (a + b) := by
  cases r <;> cases s <;> simp only [Holds, add] at * <;> grind only

def mul : Relation → Relation → Relation
  | eq, _ | _, eq => eq
  | gt, gt => gt
  | _, _ => ge
theorem product {r s : Relation} {a b : K} (h : r.Holds a) (g : s.Holds b) : (r.mul s).Holds (a * b) := by
  cases r <;> cases s <;> simp only [Holds, mul] at * <;> first
    | exact OrderedRing.mul_pos h g
    | exact OrderedRing.mul_nonneg (by grind only) (by grind only)
    | simp [*]

/-- Whether `a + excess`, in the relation `found`, puts `a` in the relation `wanted`. -/
def implies (found wanted : Relation) (excess : Int) : Bool :=
  wanted.rec (found.rec (isZero excess) false false) (isPositive excess).not'
    (found.rec (isPositive (negated excess)) (isPositive (negated excess)) (isPositive excess).not')
theorem weaken {found : Relation} {a : K} (h : found.implies wanted k) (g : found.Holds (a + k)) :
    wanted.Holds a := by
  have := OrderedRing.nonpos_intCast_of_nonpos (R := K) k
  have := OrderedRing.neg_intCast_of_neg (R := K) k
  have : k = 0 → (k : K) = 0 := by simp +contextual
  generalize (k : K) = excess at *
  cases found <;> cases wanted <;> simp [implies, ← Bool.not_eq_true] at h g ⊢ <;> grind only
end Relation

structure Constraint where (relation : Relation) (row : Row)
@[simp] def Constraint.Holds (v : Nat → K) (c : Constraint) : Prop := c.relation.Holds (c.row.value v)

/-- What is known in a case, the newest first. -/
abbrev Known := List Constraint
def AllHold (v : Nat → K) (known : Known) : Prop := ∀ c ∈ known, c.Holds v
@[simp] theorem allHold_nil : AllHold v [] := by simp [AllHold]
@[simp] theorem allHold_cons : AllHold v (c :: known) ↔ c.Holds v ∧ AllHold v known := List.forall_mem_cons

/-- `linear` is a scale and a combination: a row over positions. An equality may follow from `both` sides. -/
inductive Reason | linear (scale : Int) (combination : Row) | both (above below : Reason)

namespace Known
def get (known : Known) : Nat → Constraint :=
  known.rec (fun _ => ⟨.eq, .nil⟩) fun c _ older position => position.rec c fun earlier _ => older earlier
theorem get_holds {known : Known} (h : AllHold v known) (position) : (known.get position).Holds v := by
  induction known generalizing position with
  | nil => rfl
  | cons c older ih => cases position; exact (allHold_cons.1 h).1; exact ih (allHold_cons.1 h).2 _

/-- Add the combination to `total`. Only its first entry, the constant, may be left. -/
def combine (known : Known) (wanted : Relation) (combination : Row) :
    (found : Relation) → (total : Row) → Bool :=
  combination.rec
    (fun found total => total.rec false fun i excess rest _ =>
      (Nat.beq i (nat_lit 0)).and' (rest.vanishes.and' (found.implies wanted excess)))
    fun position m _ next found total => (known.get position).rec fun relation row =>
      (relation.allows m).and' (next (relation.add found) (total.addMultiple m row))
theorem combine_sound {known : Known} {a : K} (one : v 0 = 1) (holds : AllHold v known)
    (h : known.combine wanted combination found total) (g : found.Holds (a + total.value v)) : wanted.Holds a := by
  induction combination generalizing found total with
  | nil =>
    cases total <;> simp [combine] at h
    exact Relation.weaken h.2.2 (by simpa only [Row.value, h.1, one, Row.value_of_vanishes h.2.1,
      Semiring.mul_one, Semiring.add_zero] using g)
  | cons position m _ ih =>
    have ⟨allowed, next⟩ := both_true h
    refine ih (total := total.addMultiple m (known.get position).row) next (cast (congrArg _ ?_)
      (Relation.sum (Relation.multiple (get_holds holds position) allowed) g))
    rw [Row.value_addMultiple]; grind only

def shows (known : Known) (reason : Reason) : Relation → Row → Bool :=
  reason.rec
    (fun scale combination wanted f => (isPositive scale).and'
      (known.combine wanted combination .eq (Row.addMultiple (.cons (nat_lit 0) 0 .nil) (negated scale) f)))
    fun _ _ above below wanted f => wanted.rec ((above .ge f).and' (below .ge f.negate)) false false
theorem shows_sound {known : Known} (one : v 0 = 1) (holds : AllHold v known) (h : known.shows reason wanted f) :
    wanted.Holds (f.value v) := by
  induction reason generalizing wanted f with
  | linear scale combination =>
    simp [shows] at h
    exact (Relation.scaled (cast_pos h.1)).1 (combine_sound one holds h.2 (by simp; grind only))
  | both _ _ above below =>
    cases wanted <;> try contradiction
    have ⟨h₁, h₂⟩ := both_true h
    have above := above h₁; have below := below h₂
    simp at above below ⊢; grind only

def showsAll (known goals : Known) : List Reason → Bool :=
  goals.rec (fun _ => true) fun goal _ others reasons => reasons.rec false fun reason reasons _ =>
    (goal.rec (known.shows reason) : Bool).and' (others reasons)
theorem showsAll_sound {known : Known} (one : v 0 = 1) (holds : AllHold v known)
    (h : known.showsAll goals reasons) : AllHold v goals := by
  induction goals generalizing reasons with
  | nil => simp
  | cons goal goals ih =>
    cases reasons <;> try contradiction
    have ⟨first, others⟩ := both_true h
    exact allHold_cons.2 ⟨shows_sound one holds first, ih others⟩
end Known
end ExactNets
end
