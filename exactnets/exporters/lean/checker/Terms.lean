import Rules
/-! ## Terms, and their forms in a circuit -/
noncomputable section
namespace ExactNets
open Lean Lean.Grind
variable {K : Type} [OrderedField K] {v : Nat → K} {c : Circuit}

namespace Form
def Equals (v : Nat → K) (f : Form) (a : K) : Prop :=
  (f.denominator : K) ≠ 0 ∧ f.row.value v = f.denominator * a

def one (i : Nat) : Form := ⟨1, .cons i 1 .nil⟩
theorem one_equals (i) : (one i).Equals v (v i) := ⟨by simpa [one] using Field.zero_ne_one.symm, by simp [one]⟩
@[simp] theorem value_one : (one i).value v = v i := by simp [one, value]; grind only

def neg (f : Form) : Form := ⟨f.denominator, f.row.negate⟩
theorem Equals.neg {f : Form} (h : f.Equals v a) : f.neg.Equals v (-a) :=
  ⟨h.1, by simp [Form.neg, h.2, Ring.mul_neg]⟩

theorem mul_ne_zero {a b : K} (ha : a ≠ 0) (hb : b ≠ 0) : a * b ≠ 0 :=
  fun h => (Field.of_mul_eq_zero h).elim ha hb

def add (f g : Form) : Form :=
  ⟨times f.denominator g.denominator, (f.row.scale g.denominator).addMultiple f.denominator g.row⟩
theorem Equals.add {f g : Form} (hf : f.Equals v a) (hg : g.Equals v b) : (f.add g).Equals v (a + b) :=
  ⟨by simpa [Form.add] using mul_ne_zero hf.1 hg.1, by simp [Form.add, hf.2, hg.2]; grind only⟩

/-- `f · above / below` -/
def scale (above below : Int) (f : Form) : Form := ⟨times below f.denominator, f.row.scale above⟩
theorem Equals.scale {f : Form} {above below : Int} (h : f.Equals v a) (nonzero : (below : K) ≠ 0) :
    (f.scale above below).Equals v (above / below * a) := by
  refine ⟨by simpa [Form.scale] using mul_ne_zero nonzero h.1, ?_⟩
  simp [Form.scale, h.2]; generalize (below : K) = d at nonzero; grind only

def mul (c : Circuit) (f g : Form) : Form := ⟨times f.denominator g.denominator, c.multiply g.row f.row⟩
theorem Equals.mul {f g : Form} (hv : c.Computes v) (hf : f.Equals v a) (hg : g.Equals v b)
    (h : c.canMultiply g.row f.row) : (f.mul c g).Equals v (a * b) :=
  ⟨by simpa [Form.mul] using mul_ne_zero hf.1 hg.1,
    by simp [Form.mul, Circuit.value_multiply hv h, hf.2, hg.2]; grind only⟩

theorem equals_value {f : Form} (h : 0 < f.denominator) : f.Equals v (f.value v) := by
  have := cast_pos (K := K) h
  simp only [Equals, value]; generalize (f.denominator : K) = d at *; grind only

def same (f g : Form) : Bool :=
  ((Row.nil.addMultiple g.denominator f.row).addMultiple (negated f.denominator) g.row).vanishes
theorem Equals.unique {f g : Form} (hf : f.Equals v a) (hg : g.Equals v b) (h : f.same g) : a = b := by
  have zero := Row.value_of_vanishes (v := v) h
  simp [hf.2, hg.2] at zero
  have := Field.of_mul_eq_zero (a := (f.denominator : K) * g.denominator) (b := a - b) (by grind only)
  have := this.resolve_left (mul_ne_zero hf.1 hg.1); grind only
end Form

def Row.constant : Row → Int
  | .nil => 0
  | .cons i a rest => if i = 0 then a + rest.constant else rest.constant

/-- A `gate` is the variable that is proposed for the value. Only the check reads it. -/
inductive Term
  | var (i : Nat)
  | form (f : Form)
  | num (n : Nat)
  | scale (q : Rat) (a : Term)
  | neg (a : Term)
  | add (a b : Term)
  | sub (a b : Term)
  | mul (a b : Term)
  | div (a b : Term)
  | pow (a : Term) (n : Nat)
  | max (gate : Nat) (a b : Term)
  | abs (gate : Nat) (a : Term)
  | step (gate : Nat) (a : Term)
  | floor (gate : Nat) (a : Term)

def Circuit.isGate (c : Circuit) (kind : Kind) (y : Nat) (z : Form) : Bool :=
  c.is kind y && (c.gate y).argument.same z
theorem Circuit.isGate_sound {z : Form} (hv : c.Computes v) (h : c.isGate kind y z) (hz : z.Equals v a) :
    (c.gate y).kind = kind ∧ (c.gate y).argument.value v = a := by
  simp only [isGate, Bool.and_eq_true, is_iff] at h
  exact ⟨h.1, (Form.equals_value (hv.positive y)).unique hz h.2⟩

def Form.pow (c : Circuit) (f : Form) : Nat → Form
  | 0 => .one 0
  | n + 1 => (f.pow c n).mul c f
def Form.canRaise (c : Circuit) (f : Form) : Nat → Bool
  | 0 => true
  | n + 1 => f.canRaise c n && c.canMultiply f.row (f.pow c n).row

namespace Term
def value (v : Nat → K) : Term → K
  | var i => v i
  | form f => f.value v
  | num n => OfNat.ofNat n
  | scale q a => ofRat q * a.value v
  | neg a => -a.value v
  | add a b => a.value v + b.value v
  | sub a b => a.value v - b.value v
  | mul a b => a.value v * b.value v
  | div a b => a.value v / b.value v
  | pow a n => a.value v ^ n
  | max _ a b => ExactNets.max (a.value v) (b.value v)
  | abs _ a => ExactNets.abs (a.value v)
  | step _ a => ExactNets.step (a.value v)
  | floor _ a => ExactNets.floor (a.value v)

def lower (c : Circuit) : Term → Form
  | var i | step i _ | floor i _ => .one i
  | form f => f
  | num n => ⟨1, .cons 0 (.ofNat n) .nil⟩
  | scale q a => (a.lower c).scale q.num (.ofNat q.den)
  | neg a => (a.lower c).neg
  | add a b => (a.lower c).add (b.lower c)
  | sub a b => (a.lower c).add (b.lower c).neg
  | mul a b => (a.lower c).mul c (b.lower c)
  | div a b => (a.lower c).scale (b.lower c).denominator (b.lower c).row.constant
  | pow a n => (a.lower c).pow c n
  | max gate _ b => (Form.one gate).add (b.lower c)
  | abs gate a => ((Form.one gate).add (.one gate)).add (a.lower c).neg

/-- Whether the proposed gates are right, each product is a variable, and each divisor is a constant, not 0. -/
def fits (c : Circuit) : Term → Bool
  | var _ | num _ => true
  | form f => isPositive f.denominator
  | scale _ a | neg a => a.fits c
  | add a b | sub a b => (a.fits c).and' (b.fits c)
  | mul a b => a.fits c && b.fits c && c.canMultiply (b.lower c).row (a.lower c).row
  | div a b => a.fits c && b.fits c && !isZero (b.lower c).row.constant
      && ((Row.cons 0 (b.lower c).row.constant .nil).addMultiple (-1) (b.lower c).row).vanishes
  | pow a n => a.fits c && (a.lower c).canRaise c n
  | max gate a b => a.fits c && b.fits c && c.isGate .relu gate ((a.lower c).add (b.lower c).neg)
  | abs gate a => a.fits c && c.isGate .relu gate (a.lower c)
  | step gate a => a.fits c && c.isGate .step gate (a.lower c)
  | floor gate a => a.fits c && c.isGate .floor gate (a.lower c)

theorem cast_ne_zero {m : Int} (h : m ≠ 0) : (m : K) ≠ 0 := by
  have := cast_pos (K := K) (m := m); have := OrderedRing.neg_intCast_of_neg (R := K) m
  generalize (m : K) = a at *; grind only

theorem lower_equals {t : Term} (hv : c.Computes v) (h : t.fits c) : (t.lower c).Equals v (t.value v) := by
  induction t <;> simp only [fits, Bool.and'_eq_and, Bool.and_eq_true] at h <;> simp only [lower, value]
  case var i => exact Form.one_equals i
  case form => exact Form.equals_value (isPositive_iff.1 h)
  case num n =>
    exact ⟨cast_ne_zero (by decide : (1 : Int) ≠ 0),
      by simp [hv.one, Ring.intCast_natCast, Semiring.ofNat_eq_natCast n]⟩
  case scale q _ a => exact (a h).scale (cast_ne_zero (Int.ofNat_ne_zero.2 q.den_nz))
  case neg a => exact (a h).neg
  case add a b => exact (a h.1).add (b h.2)
  case sub a b => rw [Ring.sub_eq_add_neg]; exact (a h.1).add (b h.2).neg
  case mul a b => exact (a h.1.1).mul hv (b h.1.2) h.2
  case div s t a b =>
    have nonzero := cast_ne_zero (K := K) (m := (t.lower c).row.constant)
      (by simpa [← Bool.not_eq_true] using h.1.2)
    have constant := Row.value_of_vanishes (v := v) h.2
    have ⟨below, divisor⟩ := b h.1.1.2
    refine cast (congrArg _ ?_) ((a h.1.1.1).scale (above := (t.lower c).denominator) nonzero)
    simp [hv.one, divisor] at constant
    generalize ((t.lower c).row.constant : K) = k, ((t.lower c).denominator : K) = d at nonzero constant below
    clear a b h divisor; grind only
  case pow n a =>
    induction n with
    | zero => simpa [Semiring.pow_zero, hv.one, Form.pow] using Form.one_equals (v := v) 0
    | succ n ih =>
      simp only [Form.canRaise, Bool.and_eq_true] at h
      rw [Semiring.pow_succ]; exact (ih ⟨h.1, h.2.1⟩).mul hv (a h.1) h.2.2
  case max y _ _ a b =>
    have ⟨kind, z⟩ := Circuit.isGate_sound hv h.2 ((a h.1.1).add (b h.1.2).neg)
    refine cast (congrArg _ ?_) ((Form.one_equals y).add (b h.1.2))
    rw [hv.relu kind, z]; simp only [relu, ExactNets.max]; clear a b h z; grind only
  case abs y _ a =>
    have ⟨kind, z⟩ := Circuit.isGate_sound hv h.2 (a h.1)
    refine cast (congrArg _ ?_) (((Form.one_equals y).add (Form.one_equals y)).add (a h.1).neg)
    rw [hv.relu kind, z]; simp only [relu, ExactNets.abs, ExactNets.max]; clear a h z; grind only
  case step y _ a =>
    have ⟨kind, z⟩ := Circuit.isGate_sound hv h.2 (a h.1)
    exact z ▸ hv.step kind ▸ Form.one_equals y
  case floor y _ a =>
    have ⟨kind, z⟩ := Circuit.isGate_sound hv h.2 (a h.1)
    exact z ▸ hv.floor kind ▸ Form.one_equals y

/-- Whether the term has the value of `held`: as a form, or because `held` is a linear gate that computes it. -/
def isIn (c : Circuit) (t : Term) (held : Form) : Bool :=
  t.fits c && isPositive held.denominator && (held.same (t.lower c)
    || held.row.variables.any fun y => held.same (.one y) && c.isGate .linear y (t.lower c))

theorem isIn_sound {t : Term} (hv : c.Computes v) (h : t.isIn c held) : t.value v = held.value v := by
  simp only [isIn, Bool.and_eq_true, Bool.or_eq_true, List.any_eq_true, isPositive_iff] at h
  have term := lower_equals hv h.1.1; have form := Form.equals_value (v := v) h.1.2
  rcases h.2 with same | ⟨y, _, same, gate⟩
  · exact (form.unique term same).symm
  · have ⟨kind, z⟩ := Circuit.isGate_sound hv gate term
    rw [form.unique (Form.one_equals y) same, hv.linear kind, z]

theorem defines (hv : c.Computes v) (y : Nat) (t : Term) (h : t.isIn c (.one y)) : v y = t.value v := by
  rw [isIn_sound hv h, Form.value_one]
end Term

/-- Whether the terms have the values of these forms, one for one. -/
def areIn (c : Circuit) : List Term → List Form → Bool
  | [], [] => true
  | t :: terms, f :: forms => (t.isIn c f).and' (areIn c terms forms)
  | _, _ => false
theorem areIn_sound (hv : c.Computes v) (h : areIn c terms forms) :
    terms.map (Term.value v) = forms.map (Form.value v) := by
  fun_induction areIn c terms forms
  next => rfl
  next ih => simp only [List.map_cons, Term.isIn_sound hv (both_true h).1, ih (both_true h).2]
  next => contradiction
end ExactNets
end
