import Laws
/-! ## The syntax of verification conditions

A symbol has a number and up to three arguments. An even number names an integer. -/
noncomputable section
namespace ExactNets.Family
open Classical
variable {K : Type} [OrderedField K]

inductive Unary | neg | inv | relu | step | floor | abs | ceilLog2 | integerPart
inductive Binary | add | mul | power | div | max | min
inductive Reduction | sum | prod | max | min
inductive Witness | least | greatest
inductive Comparison | le | lt | eq
inductive Connective | and | or | implies

mutual
inductive Expression
  | number (n : Nat)
  | scalar (name : Nat)
  | entry (name : Nat) (a b c : Expression)
  | unary (operator : Unary) (a : Expression)
  | binary (operator : Binary) (a b : Expression)
  | select (p : Formula) (a b : Expression)
  | reduce (operator : Reduction) (name : Nat) (low high body : Expression)
  | witness (kind : Witness) (name : Nat) (low high : Expression) (body : Formula)
  | realWitness (name : Nat) (body : Formula)
inductive Formula
  | top
  | bottom
  | compare (operator : Comparison) (a b : Expression)
  | not (p : Formula)
  | connect (operator : Connective) (p q : Formula)
  | all (name : Nat) (low high : Expression) (body : Formula)
  | allReal (name : Nat) (body : Formula)
end

def Unary.apply (z : K) : Unary → K
  | neg => -z
  | inv => z⁻¹
  | relu => ExactNets.relu z
  | step => ExactNets.step z
  | floor | integerPart => ExactNets.floor z
  | abs => ExactNets.abs z
  | ceilLog2 => ceil_log2 z
def Binary.apply (a b : K) : Binary → K
  | add => a + b
  | mul => a * b
  | power => Family.power a b
  | div => Family.div a b
  | max => ExactNets.max a b
  | min => ExactNets.min a b
def Reduction.apply (low high : K) (f : K → K) : Reduction → K
  | sum => Family.sum low high f
  | prod => Family.prod low high f
  | max => maximum low high f
  | min => minimum low high f
def Witness.apply (low high : K) (P : K → Prop) : Witness → K → Prop
  | least => IsLeastFailure low high P
  | greatest => IsGreatestFailure low high P
def Comparison.apply (a b : K) : Comparison → Prop
  | le => a ≤ b
  | lt => a < b
  | eq => a = b
def Connective.apply (p q : Prop) : Connective → Prop
  | and => p ∧ q
  | or => p ∨ q
  | implies => p → q

abbrev Symbols (K : Type) := Nat → K → K → K → K
def Symbols.set (s : Symbols K) (name : Nat) (f : K → K → K → K) : Symbols K :=
  fun other => bif Nat.beq other name then f else s other
def Symbols.bind (s : Symbols K) (name : Nat) (z : K) : Symbols K := s.set name fun _ _ _ => z

mutual
def Expression.value (s : Symbols K) : Expression → K
  | .number n => OfNat.ofNat n
  | .scalar name => s name 0 0 0
  | .entry name a b c => s name (a.value s) (b.value s) (c.value s)
  | .unary operator a => operator.apply (a.value s)
  | .binary operator a b => operator.apply (a.value s) (b.value s)
  | .select p a b => select (p.Holds s) (a.value s) (b.value s)
  | .reduce operator name low high body =>
    operator.apply (low.value s) (high.value s) fun j => body.value (s.bind name j)
  | .witness kind name low high body =>
    chooseInteger (kind.apply (low.value s) (high.value s) fun j => body.Holds (s.bind name j))
  | .realWitness name body => realWitness fun u => body.Holds (s.bind name u)
termination_by structural e => e
def Formula.Holds (s : Symbols K) : Formula → Prop
  | .top => True
  | .bottom => False
  | .compare operator a b => operator.apply (a.value s) (b.value s)
  | .not p => ¬ p.Holds s
  | .connect operator p q => operator.apply (p.Holds s) (q.Holds s)
  | .all name low high body => ∀ j, InRange j (low.value s) (high.value s) → body.Holds (s.bind name j)
  | .allReal name body => ∀ u, body.Holds (s.bind name u)
termination_by structural p => p
end

def namesInteger (name : Nat) : Bool := Nat.beq (name % 2) 0

/-- A meaning for each symbol. -/
structure Model (K : Type) [OrderedField K] where
  symbols : Symbols K
  integers (name) (h : namesInteger name) (a b c) : IsInteger (symbols name a b c)

variable [HasFloor K]
namespace Model
def empty (K : Type) [OrderedField K] [HasFloor K] : Model K := ⟨fun _ _ _ _ => 0, fun _ _ _ _ _ => .ofNat 0⟩
def set (M : Model K) (name : Nat) (f : K → K → K → K) (h : namesInteger name → ∀ a b c, IsInteger (f a b c)) :
    Model K where
  symbols := M.symbols.set name f
  integers other even := by
    unfold Symbols.set; cases same : Nat.beq other name
    · exact M.integers other even
    · exact h (Nat.eq_of_beq_eq_true same ▸ even)
def setInteger (M : Model K) (name : Nat) (f : K → K → K → K) (h : ∀ a b c, IsInteger (f a b c)) : Model K :=
  M.set name f fun _ => h
def setReal (M : Model K) (name : Nat) (f : K → K → K → K) (odd : namesInteger name = false) : Model K :=
  M.set name f (by simp [odd])
def bindInteger (M : Model K) (name : Nat) {j : K} (h : IsInteger j) : Model K :=
  M.setInteger name (fun _ _ _ => j) fun _ _ _ => h

def value (M : Model K) (e : Expression) : K := e.value M.symbols
def Holds (M : Model K) (p : Formula) : Prop := p.Holds M.symbols
def function (M : Model K) (name : Nat) (e : Expression) (j : K) : K := e.value (M.symbols.bind name j)
def predicate (M : Model K) (name : Nat) (p : Formula) (j : K) : Prop := p.Holds (M.symbols.bind name j)
end Model

/-! A formula that makes an expression an integer. It is `top` wherever the syntax alone does. -/

def Formula.isTop : Formula → Bool
  | top => true
  | _ => false
theorem Formula.eq_top {p : Formula} (h : p.isTop) : p = top := by cases p <;> first | rfl | contradiction
def Formula.both (p q : Formula) : Formula := bif p.isTop then q else bif q.isTop then p else connect .and p q
omit [HasFloor K] in
theorem Formula.of_both {p q : Formula} {s : Symbols K} (h : (p.both q).Holds s) : p.Holds s ∧ q.Holds s := by
  unfold both at h
  cases first : p.isTop <;> cases second : q.isTop <;> simp only [first, second, cond] at h
  · exact h
  · exact ⟨h, eq_top second ▸ trivial⟩
  all_goals exact ⟨eq_top first ▸ trivial, h⟩

def Expression.isInverse : Expression → Bool
  | unary .inv _ => true
  | _ => false
def Expression.equalsFloor (e : Expression) : Formula := .compare .eq (.unary .floor e) e
def Expression.integerGuard : Expression → Formula
  | number _ | witness .. => .top
  | e@(scalar name) | e@(entry name ..) => bif namesInteger name then .top else e.equalsFloor
  | e@(unary operator a) =>
    match operator with
    | .inv => e.equalsFloor
    | .neg | .relu | .abs => a.integerGuard
    | _ => .top
  | e@(binary operator a b) =>
    match operator with
    | .div => .top
    | .power => a.integerGuard.both (.compare .le (number 0) b)
    | _ => bif b.isInverse then e.equalsFloor else a.integerGuard.both b.integerGuard
  | select _ a b => a.integerGuard.both b.integerGuard
  | reduce _ name low high body => bif body.integerGuard.isTop then .top else .all name low high body.integerGuard
  | e@(realWitness ..) => e.equalsFloor

theorem IsInteger.reduce {low high : K} {f : K → K} (h : ∀ j, InRange j low high → IsInteger (f j)) :
    ∀ operator : Reduction, IsInteger (operator.apply low high f)
  | .sum => fold_closed IsInteger (ofNat 0) (fun _ _ => add) h
  | .prod => fold_closed IsInteger (ofNat 1) (fun _ _ => mul) h
  | .max => maximum_closed IsInteger (fun _ => ofNat 0) h
  | .min => (maximum_closed IsInteger (fun _ => ofNat 0) fun j inside => (h j inside).neg).neg

theorem Model.isInteger (M : Model K) : ∀ e : Expression, M.Holds e.integerGuard → IsInteger (M.value e)
  | .number n, _ => .ofNat n
  | .witness .., _ => .choose _
  | .realWitness .., h => h
  | .scalar name, h | .entry name .., h => by
    cases even : namesInteger name
    · simp only [Expression.integerGuard, even, cond] at h; exact h
    · exact M.integers name even _ _ _
  | .unary operator a, h => by
    have ih := M.isInteger a
    cases operator
    case neg => exact (ih h).neg
    case inv => exact h
    case relu => exact (ih h).max (.ofNat 0)
    case abs => exact (ih h).max (ih h).neg
    case step => show IsInteger (step _); unfold step; split <;> exact .ofNat _
    case ceilLog2 => exact .ceil_log2 _
    all_goals exact .cast _
  | .binary operator a b, h => by
    have first := M.isInteger a; have second := M.isInteger b
    cases operator
    case div => exact .select _ (.cast _) (.ofNat 0)
    case power => exact (first (Formula.of_both h).1).power (Formula.of_both h).2
    all_goals
      cases inverse : b.isInverse <;> simp only [Expression.integerGuard, inverse, cond] at h
      case true => exact h
      have p := first (Formula.of_both h).1; have q := second (Formula.of_both h).2
      first | exact p.add q | exact p.mul q | exact p.max q | exact (p.neg.max q.neg).neg
  | .select _ a b, h => .select _ (M.isInteger a (Formula.of_both h).1) (M.isInteger b (Formula.of_both h).2)
  | .reduce operator name _ _ body, h => by
    refine .reduce (fun j inside => (M.bindInteger name inside.1).isInteger body ?_) operator
    cases top : body.integerGuard.isTop <;> simp only [Expression.integerGuard, top, cond] at h
    · exact h j inside
    · exact Formula.eq_top top ▸ trivial

def Valid (p : Formula) : Prop := ∀ (K : Type) [OrderedField K] [HasFloor K] (M : Model K), M.Holds p
def Equal (a b : Expression) : Prop := Valid (.compare .eq a b)
def Equivalent (p q : Formula) : Prop :=
  ∀ (K : Type) [OrderedField K] [HasFloor K] (M : Model K), M.Holds p ↔ M.Holds q

namespace Law
theorem reduce_congruence (operator : Reduction) (low high : K) (f : K → K) (low' high' : K) (g : K → K)
    (lows : low = low') (highs : high = high') (h : ∀ j, InRange j low high → f j = g j) :
    operator.apply low high f = operator.apply low' high' g := by
  have negated := entries_congr fun j inside => congrArg (-·) (h j inside)
  subst lows highs
  cases operator <;> simp only [Reduction.apply, sum, prod, maximum, minimum, entries_congr h, negated]
omit [OrderedField K] [HasFloor K] in
theorem congruence (f : K → K → K → K) (a b c a' b' c' : K) : a = a' → b = b' → c = c' → f a b c = f a' b' c' := by
  rintro rfl rfl rfl; rfl
omit [HasFloor K] in
theorem range_instance (low high : K) (P : K → Prop) (j : K) (integer : IsInteger j)
    (h : ∀ j, InRange j low high → P j) (low : low ≤ j) (high : j ≤ high) : P j := h j ⟨integer, low, high⟩
omit [OrderedField K] [HasFloor K] in
theorem real_instance (P : K → Prop) (u : K) (h : ∀ u, P u) : P u := h u
end Law

variable {a a' b b' c c' low low' high high' : Expression} {p q : Formula}
namespace Equal
theorem refl (a) : Equal a a := fun _ _ _ _ => rfl
theorem unary (operator) (h : Equal a a') : Equal (.unary operator a) (.unary operator a') :=
  fun K _ _ M => congrArg (operator.apply ·) (h K M)
theorem binary (operator) (h : Equal a a') (g : Equal b b') : Equal (.binary operator a b) (.binary operator a' b') :=
  fun K _ _ M => Law.congruence (fun a b _ => operator.apply a b) _ _ (0 : K) _ _ _ (h K M) (g K M) rfl
theorem entry (name) (h : Equal a a') (g : Equal b b') (k : Equal c c') :
    Equal (.entry name a b c) (.entry name a' b' c') :=
  fun K _ _ M => Law.congruence (M.symbols name) _ _ _ _ _ _ (h K M) (g K M) (k K M)
theorem select (condition : Equivalent p q) (h : Equal a a') (g : Equal b b') :
    Equal (.select p a b) (.select q a' b') :=
  fun K _ _ M => show Family.select (M.Holds p) _ _ = Family.select (M.Holds q) _ _ from
    congr (congr (congrArg Family.select (propext (condition K M))) (h K M)) (g K M)
theorem reduce (operator name) (lows : Equal low low') (highs : Equal high high') (h : Equal a a') :
    Equal (.reduce operator name low high a) (.reduce operator name low' high' a') :=
  fun K _ _ M => Law.reduce_congruence _ _ _ _ _ _ _ (lows K M) (highs K M)
    fun _ inside => h K (M.bindInteger name inside.1)
end Equal

namespace Equivalent
theorem refl (p) : Equivalent p p := fun _ _ _ _ => .rfl
theorem all (name) (lows : Equal low low') (highs : Equal high high') (h : Equivalent p q) :
    Equivalent (.all name low high p) (.all name low' high' q) := fun K _ _ M => by
  have first : low.value M.symbols = low'.value M.symbols := lows K M
  have last : high.value M.symbols = high'.value M.symbols := highs K M
  simp only [Model.Holds, Formula.Holds, first, last]
  exact forall₂_congr fun _ inside => h K (M.bindInteger name inside.1)
theorem allReal (name) (odd : namesInteger name = false) (h : Equivalent p q) :
    Equivalent (.allReal name p) (.allReal name q) :=
  fun K _ _ M => forall_congr' fun u => h K (M.setReal name (fun _ _ _ => u) odd)
end Equivalent
end ExactNets.Family
end
