import Terms
import Syntax
/-! ## Verification conditions as facts about a circuit

Each input of the circuit stands for an expression. An expression is then encoded as a form, and a formula as a
Boolean combination of the signs of forms. The checker refutes the constraints that follow from the formulas. -/
noncomputable section
namespace ExactNets.Family
open Lean Lean.Grind Classical
variable {K : Type} [OrderedField K] [HasFloor K]
set_option linter.unusedSectionVars false

/-! Boolean formulas -/

inductive Boolean | constant (b : Bool) | atom (i : Nat) | not (p : Boolean) | and (p q : Boolean)

namespace Boolean
@[simp] def Holds (truth : Nat → Prop) : Boolean → Prop
  | constant b => b
  | atom i => truth i
  | not p => ¬ p.Holds truth
  | and p q => p.Holds truth ∧ q.Holds truth
@[simp] def or (p q : Boolean) : Boolean := not (and (not p) (not q))

def conjoin (p q : Bool ⊕ Nat) : Bool ⊕ Nat :=
  p.rec (fun b => b.rec (.inl false) q) fun i => q.rec (fun b => b.rec (.inl false) (.inr i)) fun _ => .inr i
/-- The value under a partial assignment, or else an atom that it leaves open. -/
def evaluate (assignment : List (Nat × Bool)) (p : Boolean) : Bool ⊕ Nat :=
  p.rec .inl
    (fun i => assignment.rec (.inr i) fun pair _ later => (Nat.beq i pair.1).rec later (.inl pair.2))
    (fun _ p => p.rec (fun b => .inl b.not') .inr) fun _ _ => conjoin

theorem evaluate_sound {p : Boolean} {assignment : List (Nat × Bool)}
    (agrees : ∀ pair ∈ assignment, (truth pair.1 ↔ pair.2)) (h : p.evaluate assignment = .inl b) :
    p.Holds truth ↔ b := by
  induction p generalizing b with
  | constant => cases h; rfl
  | atom i =>
    induction assignment with
    | nil => contradiction
    | cons pair _ ih =>
      rw [List.forall_mem_cons] at agrees
      cases same : Nat.beq i pair.1 <;> simp only [evaluate, same] at h
      · exact ih agrees.2 h
      · cases h; exact Nat.eq_of_beq_eq_true same ▸ agrees.1
  | not p ih =>
    have unfolded : (not p).evaluate assignment = (p.evaluate assignment).rec (fun b => .inl b.not') .inr := rfl
    revert h ih; rw [unfolded]
    rcases p.evaluate assignment with (_ | _) | _ <;> cases b <;> simp +contextual
  | and p q first second =>
    have unfolded : (and p q).evaluate assignment = conjoin (p.evaluate assignment) (q.evaluate assignment) := rfl
    revert h first second; rw [unfolded]
    rcases p.evaluate assignment with (_ | _) | _ <;> rcases q.evaluate assignment with (_ | _) | _ <;>
      cases b <;> simp +contextual [conjoin]

/-- Whether `p` is false under every extension of the assignment, by at most `depth` case splits. -/
def refute (p : Boolean) (depth : Nat) : List (Nat × Bool) → Bool :=
  depth.rec (fun _ => false) fun _ deeper assignment =>
    (p.evaluate assignment).rec Bool.not' fun i => (deeper ((i, true) :: assignment)).and' (deeper ((i, false) :: assignment))
theorem refute_sound {p : Boolean} {assignment : List (Nat × Bool)}
    (agrees : ∀ pair ∈ assignment, (truth pair.1 ↔ pair.2)) (h : p.refute depth assignment) : ¬ p.Holds truth := by
  induction depth generalizing assignment with
  | zero => contradiction
  | succ _ ih =>
    cases result : p.evaluate assignment <;> simp only [refute, result] at h
    case inl => simpa [evaluate_sound agrees result] using h
    case inr i =>
      by_cases side : truth i
      · exact ih (List.forall_mem_cons.2 ⟨by simpa, agrees⟩) (both_true h).1
      · exact ih (List.forall_mem_cons.2 ⟨by simpa, agrees⟩) (both_true h).2

def entails (p q : Boolean) : Bool := (and (not q) p).refute 1000 []
theorem entails_sound {p q : Boolean} (h : p.entails q) (holds : p.Holds truth) : q.Holds truth :=
  byContradiction fun fails => refute_sound (assignment := []) nofun h ⟨fails, holds⟩
end Boolean

/-! The point of the circuit at which each input has the value of its expression -/

structure Context where
  circuit : Circuit
  size : Nat
  inputs : RArray Expression
  wellFormed : circuit.wellFormed = true

namespace Context
def values (C : Context) (M : Model K) : Nat → K :=
  C.circuit.value ⟨(List.range C.size).map fun i => (i, M.value (C.inputs.get i)),
    (List.range C.size).map fun i => (i, OrderedField.floor (M.value (C.inputs.get i)))⟩
theorem computes (C : Context) (M : Model K) : C.circuit.Computes (C.values M) :=
  Circuit.computes C.wellFormed (fun _ => inferInstance) _
/-- Atom `g` says that the argument of gate `g` is not negative. -/
def signs (C : Context) (M : Model K) (g : Nat) : Prop := 0 ≤ (C.circuit.Z g).value (C.values M)

def isInput (C : Context) (i : Nat) : Bool :=
  Nat.blt i C.size && (C.circuit.is .real i || C.circuit.is .integer i && (C.inputs.get i).integerGuard.isTop)
theorem input_value {C : Context} (M : Model K) (h : C.isInput i) : C.values M i = M.value (C.inputs.get i) := by
  have lookup {α : Type} (f : Nat → α) (list : List Nat) (inside : i ∈ list) :
      (list.map fun j => (j, f j)).lookup i = some (f i) := by induction list <;> grind
  simp only [isInput, Bool.and_eq_true, Bool.or_eq_true, Circuit.is_iff, Nat.blt_eq, ← List.mem_range] at h
  obtain ⟨inside, kind | ⟨kind, top⟩⟩ := h
  · simp only [values, Circuit.value, Gate.value, kind, lookup _ _ inside, Option.getD]
  simp only [values, Circuit.value, Gate.value, kind, lookup _ _ inside, Option.getD]
  exact M.isInteger _ (by rw [Formula.eq_top top]; trivial)
end Context

structure Encoded (C : Context) where
  expression : Expression
  form : Form
  sound (K : Type) [OrderedField K] [HasFloor K] (M : Model K) : form.Equals (C.values M) (M.value expression)

structure EncodedFormula (C : Context) where
  formula : Formula
  boolean : Boolean
  sound (K : Type) [OrderedField K] [HasFloor K] (M : Model K) : boolean.Holds (C.signs M) ↔ M.Holds formula

variable {C : Context}
namespace Encoded
def number (C : Context) (n : Nat) : Encoded C :=
  ⟨.number n, (Term.num n).lower C.circuit, fun _ _ _ M => Term.lower_equals (t := .num n) (C.computes M) rfl⟩
def input (C : Context) (i : Nat) (h : C.isInput i = true) : Encoded C :=
  ⟨C.inputs.get i, .one i, fun _ _ _ M => Context.input_value M h ▸ Form.one_equals i⟩
def neg (a : Encoded C) : Encoded C := ⟨.unary .neg a.expression, a.form.neg, fun K _ _ M => (a.sound K M).neg⟩
def add (a b : Encoded C) : Encoded C :=
  ⟨.binary .add a.expression b.expression, a.form.add b.form, fun K _ _ M => (a.sound K M).add (b.sound K M)⟩
def mul (a b : Encoded C) (h : C.circuit.canMultiply b.form.row a.form.row = true) : Encoded C :=
  ⟨.binary .mul a.expression b.expression, a.form.mul C.circuit b.form,
    fun K _ _ M => (a.sound K M).mul (C.computes M) (b.sound K M) h⟩
/-- The reciprocal of a positive natural number. -/
def inverse (C : Context) (n : Nat) (h : isPositive n = true) : Encoded C :=
  ⟨.unary .inv (.number n), ⟨n, .cons 0 1 .nil⟩, fun K _ _ M => by
    have nonzero := Term.cast_ne_zero (K := K) (Int.ne_of_gt (isPositive_iff.1 h))
    refine ⟨nonzero, Eq.trans ?_ (Eq.symm (b := 1) ?_)⟩
    · simp [(C.computes M).one]
    · exact Eq.trans (congrArg (_ * ·⁻¹) ((Semiring.ofNat_eq_natCast n).trans (Ring.intCast_natCast n).symm))
        (Field.mul_inv_cancel nonzero)⟩

def relu (a : Encoded C) (y : Nat) (h : C.circuit.isGate .relu y a.form = true) : Encoded C :=
  ⟨.unary .relu a.expression, .one y, fun K _ _ M =>
    have ⟨kind, z⟩ := Circuit.isGate_sound (C.computes M) h (a.sound K M)
    cast (congrArg _ (((C.computes M).relu kind).trans (congrArg _ z))) (Form.one_equals y)⟩
def step (a : Encoded C) (y : Nat) (h : C.circuit.isGate .step y a.form = true) : Encoded C :=
  ⟨.unary .step a.expression, .one y, fun K _ _ M =>
    have ⟨kind, z⟩ := Circuit.isGate_sound (C.computes M) h (a.sound K M)
    cast (congrArg _ (((C.computes M).step kind).trans (congrArg _ z))) (Form.one_equals y)⟩
def floor (a : Encoded C) (y : Nat) (h : C.circuit.isGate .floor y a.form = true) : Encoded C :=
  ⟨.unary .floor a.expression, .one y, fun K _ _ M =>
    have ⟨kind, z⟩ := Circuit.isGate_sound (C.computes M) h (a.sound K M)
    cast (congrArg _ (((C.computes M).floor kind).trans (congrArg _ z))) (Form.one_equals y)⟩

/-- The same expression, with its form in lowest terms. -/
def reduce (a : Encoded C) (f : Form) (h : (isPositive f.denominator && a.form.same f) = true) : Encoded C :=
  ⟨a.expression, f, fun K _ _ M => by
    simp only [Bool.and_eq_true, isPositive_iff] at h
    exact (a.sound K M).unique (Form.equals_value h.1) h.2 ▸ Form.equals_value h.1⟩
def rewrite {e e' : Expression} (h : Equal e e') (a : Encoded C) (same : e' = a.expression) : Encoded C :=
  ⟨e, a.form, fun K _ _ M => cast (congrArg _ (Eq.symm (same ▸ h K M : M.value e = M.value a.expression))) (a.sound K M)⟩
def byLaw (e : Expression) (a : Encoded C) (h : Equal e a.expression) : Encoded C := rewrite h a rfl
theorem equal (a b : Encoded C) (h : a.form.same b.form = true) : Equal a.expression b.expression :=
  fun K _ _ M => (a.sound K M).unique (b.sound K M) h
end Encoded

/-- The atom `g`, or its value if the gate's argument is a constant. -/
def signOf (c : Circuit) (g : Nat) : Boolean :=
  bif (c.Z g).all fun i _ => Nat.beq i 0 then .constant (!isPositive (negated (c.Z g).constant)) else .atom g
theorem signOf_holds (M : Model K) : (signOf C.circuit g).Holds (C.signs M) ↔ C.signs M g := by
  unfold signOf; cases constant : (C.circuit.Z g).all fun i _ => Nat.beq i 0
  · rfl
  have value : (C.circuit.Z g).value (C.values M) = ((C.circuit.Z g).constant : Int) := by
    generalize C.circuit.Z g = row at constant
    induction row <;> simp_all [Row.constant, (C.computes M).one]
  rw [Context.signs, value, ← Ring.intCast_zero (α := K), cast_le]; simp [← Bool.not_eq_true]

/-- A form that is `scale / denominator` times the argument of `gate`. -/
structure Sign where (gate : Nat) (scale denominator : Int)
def Sign.fits (sign : Sign) (c : Circuit) (f : Form) : Bool :=
  isPositive sign.scale && isPositive sign.denominator && f.same ⟨sign.denominator, (c.Z sign.gate).scale sign.scale⟩
theorem Sign.sound {sign : Sign} {M : Model K} {f : Form} (h : sign.fits C.circuit f) (equals : f.Equals (C.values M) z) :
    (signOf C.circuit sign.gate).Holds (C.signs M) ↔ 0 ≤ z := by
  simp only [fits, Bool.and_eq_true, isPositive_iff] at h
  have scaled := Form.equals_value (v := C.values M) (f := ⟨_, (C.circuit.Z sign.gate).scale sign.scale⟩) h.1.2
  rw [← equals.unique scaled h.2] at scaled
  refine (signOf_holds M).trans ((Relation.scaled (r := .ge) (cast_pos h.1.1)).symm.trans ?_)
  rw [← Row.value_scale, scaled.2]; exact Relation.scaled (r := .ge) (cast_pos h.1.2)

namespace EncodedFormula
def top (C : Context) : EncodedFormula C := ⟨.top, .constant true, fun _ _ _ _ => iff_of_true rfl trivial⟩
def bottom (C : Context) : EncodedFormula C := ⟨.bottom, .constant false, fun _ _ _ _ => iff_of_false nofun id⟩
def not (p : EncodedFormula C) : EncodedFormula C :=
  ⟨.not p.formula, p.boolean.not, fun K _ _ M => not_congr (p.sound K M)⟩
def and (p q : EncodedFormula C) : EncodedFormula C :=
  ⟨.connect .and p.formula q.formula, p.boolean.and q.boolean, fun K _ _ M => and_congr (p.sound K M) (q.sound K M)⟩
def or (p q : EncodedFormula C) : EncodedFormula C :=
  ⟨.connect .or p.formula q.formula, p.boolean.or q.boolean, fun K _ _ M =>
    .trans (by simp [Decidable.or_iff_not_imp_left]) (or_congr (p.sound K M) (q.sound K M))⟩
def implies (p q : EncodedFormula C) : EncodedFormula C :=
  ⟨.connect .implies p.formula q.formula, (p.boolean.and q.boolean.not).not, fun K _ _ M =>
    .trans (by simp) (imp_congr (p.sound K M) (q.sound K M))⟩

def le (a b : Encoded C) (sign : Sign) (h : sign.fits C.circuit (b.add a.neg).form = true) : EncodedFormula C :=
  ⟨.compare .le a.expression b.expression, signOf C.circuit sign.gate, fun K _ _ M =>
    (Sign.sound h ((b.add a.neg).sound K M)).trans (by
      show 0 ≤ M.value b.expression + -M.value a.expression ↔ M.value a.expression ≤ M.value b.expression
      clear h; grind only)⟩
def lt (a b : Encoded C) (sign : Sign) (h : sign.fits C.circuit (a.add b.neg).form = true) : EncodedFormula C :=
  ⟨.compare .lt a.expression b.expression, (le b a sign h).boolean.not, fun K _ _ M =>
    (not_congr ((le b a sign h).sound K M)).trans Std.not_le⟩
def eq (a b : Encoded C) (below : Sign) (h : below.fits C.circuit (b.add a.neg).form = true)
    (above : Sign) (g : above.fits C.circuit (a.add b.neg).form = true) : EncodedFormula C :=
  ⟨.compare .eq a.expression b.expression, ((le a b below h).and (le b a above g)).boolean, fun K _ _ M =>
    (((le a b below h).and (le b a above g)).sound K M).trans
      ⟨fun h => Std.le_antisymm h.1 h.2, fun h => ⟨Std.le_of_eq h, Std.le_of_eq (Eq.symm h)⟩⟩⟩

/-- A quantified formula holds where its indicator, which is an input, is positive. -/
def indicator (p : Formula) (q : EncodedFormula C)
    (same : .compare .lt (.number 0) (.select p (.number 1) (.number 0)) = q.formula) : EncodedFormula C :=
  ⟨p, q.boolean, fun K _ _ M => (q.sound K M).trans (by
    rw [← same]; show (0 : K) < select (M.Holds p) 1 0 ↔ _; clear same; unfold select; grind only)⟩
def rewrite {p p' : Formula} (h : Equivalent p p') (q : EncodedFormula C) (same : p' = q.formula) : EncodedFormula C :=
  ⟨p, q.boolean, fun K _ _ M => (q.sound K M).trans (same ▸ (h K M).symm)⟩

theorem entails (p q : EncodedFormula C) (h : p.boolean.entails q.boolean = true) (M : Model K)
    (holds : M.Holds p.formula) : M.Holds q.formula :=
  (q.sound K M).1 (Boolean.entails_sound h ((p.sound K M).2 holds))
theorem equivalent (p q : EncodedFormula C) (h : p.boolean.entails q.boolean = true)
    (g : q.boolean.entails p.boolean = true) : Equivalent p.formula q.formula :=
  fun _ _ _ M => ⟨p.entails q h M, q.entails p g M⟩
theorem valid (p : EncodedFormula C) (h : (top C).boolean.entails p.boolean = true) : Valid p.formula :=
  fun _ _ _ M => (top C).entails p h M trivial

def all_valid (name : Nat) (low high : Expression) (p : EncodedFormula C)
    (h : (top C).boolean.entails p.boolean = true) : EncodedFormula C :=
  ⟨.all name low high p.formula, .constant true, fun K _ _ M =>
    iff_of_true rfl fun _ inside => p.valid h K (M.bindInteger name inside.1)⟩
def allReal_valid (name : Nat) (odd : namesInteger name = false) (p : EncodedFormula C)
    (h : (top C).boolean.entails p.boolean = true) : EncodedFormula C :=
  ⟨.allReal name p.formula, .constant true, fun K _ _ M =>
    iff_of_true rfl fun u => p.valid h K (M.setReal name (fun _ _ _ => u) odd)⟩
end EncodedFormula

/-! The constraints that follow from a formula -/

/-- For a row over step gates: its least value, and the clause under which it is greater. -/
def clauseOf (c : Circuit) : Row → Int × Boolean
  | .nil => (0, .constant false)
  | .cons i a rest =>
    let later := clauseOf c rest
    bif Nat.beq i 0 then (a + later.1, later.2)
    else bif isPositive a then (later.1, .or (.atom i) later.2) else (a + later.1, .or (.not (.atom i)) later.2)
def isClause (c : Circuit) (row : Row) : Bool := row.all fun i a => Nat.beq i 0 || c.is .step i && !isZero a
theorem clauseOf_sound (M : Model K) {row : Row} (h : isClause C.circuit row) :
    ∃ n : Int, row.value (C.values M) = n ∧ (clauseOf C.circuit row).1 ≤ n ∧
      ((clauseOf C.circuit row).2.Holds (C.signs M) → (clauseOf C.circuit row).1 < n) := by
  induction row with
  | nil => exact ⟨0, by simp [clauseOf]⟩
  | cons i a rest ih =>
    rw [isClause, Row.all_cons] at h
    have ⟨n, value, least, greater⟩ := ih h.2
    by_cases zero : i = 0
    · exact ⟨a + n, by simpa [clauseOf, zero, value, (C.computes M).one, least]⟩
    have ⟨kind, nonzero⟩ : (C.circuit.gate i).kind = .step ∧ a ≠ 0 := by simpa [zero, ← Bool.not_eq_true] using h.1
    simp only [clauseOf, Bool.cond_eq_ite, Nat.beq_eq, zero, if_false, isPositive_iff]
    obtain ⟨(sign : C.signs M i), gate⟩ | ⟨(sign : ¬ C.signs M i), gate⟩ := (C.computes M).step_cases kind
    · refine ⟨a + n, by simp [value, gate], ?_⟩
      clear value gate ih h; split <;> simp [sign] <;> grind only
    · refine ⟨n, by simp [value, gate, AddCommMonoid.zero_add], ?_⟩
      clear value gate ih h; split <;> simp [sign] <;> grind only

inductive Justification | clause | ge (sign : Sign) | gt (opposite : Sign) | eq (sign opposite : Sign)

/-- A Boolean formula that implies the constraint. -/
def Justification.boolean (c : Circuit) : Justification → Constraint → Boolean
  | clause, ⟨.ge, row⟩ =>
    bif isClause c row && isPositive ((clauseOf c row).1 + 2) then (clauseOf c row).2 else .constant false
  | ge sign, ⟨.ge, row⟩ => bif sign.fits c ⟨1, row⟩ then signOf c sign.gate else .constant false
  | gt opposite, ⟨.gt, row⟩ =>
    bif opposite.fits c (.neg ⟨1, row⟩) then (signOf c opposite.gate).not else .constant false
  | eq sign opposite, ⟨.eq, row⟩ =>
    bif sign.fits c ⟨1, row⟩ && opposite.fits c (.neg ⟨1, row⟩) then (signOf c sign.gate).and (signOf c opposite.gate)
    else .constant false
  | _, _ => .constant false
theorem Justification.sound {M : Model K} {why : Justification} {constraint : Constraint}
    (h : (why.boolean C.circuit constraint).Holds (C.signs M)) : constraint.Holds (C.values M) := by
  have equals (row : Row) : Form.Equals (C.values M) ⟨1, row⟩ (row.value (C.values M)) :=
    ⟨Term.cast_ne_zero (m := 1) (by decide), by simp⟩
  have guarded {b : Bool} {p : Boolean} (h : (bif b then p else .constant false).Holds (C.signs M)) :
      b ∧ p.Holds (C.signs M) := by cases b; contradiction; exact ⟨rfl, h⟩
  unfold boolean at h; split at h
  next row =>
    have ⟨fits, holds⟩ := guarded h
    simp only [Bool.and_eq_true, isPositive_iff] at fits
    have ⟨n, value, _, greater⟩ := clauseOf_sound M fits.1
    show 0 ≤ row.value _; exact value ▸ cast_nonneg (by have := greater holds; omega)
  next => exact (Sign.sound (guarded h).1 (equals _)).1 (guarded h).2
  next row =>
    have := mt (Sign.sound (guarded h).1 (equals row).neg).2 (guarded h).2
    show 0 < row.value _; clear h guarded equals; grind only
  next row =>
    have fits := Bool.and_eq_true_iff.1 (guarded h).1
    have := (Sign.sound fits.1 (equals row)).1 (guarded h).2.1
    have := (Sign.sound fits.2 (equals row).neg).1 (guarded h).2.2
    show row.value _ = 0; clear h guarded equals fits; grind only
  next => contradiction

/-- Each constraint names the premise that it follows from. -/
structure Source where (premise : Nat) (why : Justification)
def follow (premises : List (EncodedFormula C)) : List Source → Known → Bool
  | _, [] => true
  | [], _ => false
  | source :: sources, constraint :: known =>
    ((premises.getD source.premise (.top C)).boolean.entails (source.why.boolean C.circuit constraint)).and'
      (follow premises sources known)

def Model.Implies (M : Model K) (goal : Formula) : List (EncodedFormula C) → Prop
  | [] => M.Holds goal
  | premise :: premises => M.Holds premise.formula → M.Implies goal premises

def isAbsurd : Known → Bool
  | [⟨.ge, .cons 0 (.negSucc 0) .nil⟩] => true
  | _ => false

/-- The premises imply the goal, if a proved fact refutes constraints that follow from them and from its negation. -/
theorem Model.refute (M : Model K) {facts : RArray Fact} (proved : Proved C.circuit facts count) (fact : Nat)
    (goal : EncodedFormula C) (premises : List (EncodedFormula C)) (sources : List Source)
    (h : (Nat.blt fact count && isAbsurd (facts.get fact).conclusions
      && follow (goal.not :: premises) sources (facts.get fact).premises) = true) :
    M.Implies goal.formula premises := by
  simp only [Bool.and_eq_true, Nat.blt_eq] at h
  have curry (list : List (EncodedFormula C)) :
      ((∀ p ∈ list, M.Holds p.formula) → M.Holds goal.formula) → M.Implies goal.formula list := by
    induction list with
    | nil => exact fun h => h nofun
    | cons _ _ ih => exact fun h first => ih fun rest => h (List.forall_mem_cons.2 ⟨first, rest⟩)
  refine curry _ fun given => byContradiction fun fails => ?_
  have all : ∀ p ∈ goal.not :: premises, M.Holds p.formula := List.forall_mem_cons.2 ⟨fails, given⟩
  have known (list : List (EncodedFormula C)) (all : ∀ p ∈ list, M.Holds p.formula) (sources known)
      (h : follow list sources known) : AllHold (C.values M) known := by
    fun_induction follow list sources known
    next => exact allHold_nil
    next => contradiction
    next source _ _ _ ih =>
      refine allHold_cons.2 ⟨Justification.sound (Boolean.entails_sound (both_true h).1 ?_), ih (both_true h).2⟩
      rw [EncodedFormula.sound, List.getD_eq_getElem?_getD]
      cases found : list[source.premise]?
      · trivial
      · exact all _ (List.mem_of_getElem? found)
  have conclusions := proved.hold (C.computes M) fact h.1.1 (known _ all _ _ h.2)
  have absurd := h.1.2; unfold isAbsurd at absurd; split at absurd
  next shape =>
    rw [shape] at conclusions
    have : (0 : K) ≤ ((-1 : Int) : K) * C.values M 0 + 0 := (allHold_cons.1 conclusions).1
    rw [(C.computes M).one, Semiring.mul_one, Semiring.add_zero, ← Ring.intCast_zero (α := K), cast_le] at this
    omega
  next => contradiction
end ExactNets.Family
end
