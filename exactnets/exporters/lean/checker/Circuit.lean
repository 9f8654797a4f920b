import Rows
/-! ## Circuits

A variable is an input or a gate, which is a total function of earlier variables. So every choice of inputs gives
each variable a value. -/
noncomputable section
namespace ExactNets
open Lean Lean.Grind
variable {K : Type} [OrderedField K] {v : Nat → K}

structure Form where (denominator : Int) (row : Row)
def Form.value (v : Nat → K) (f : Form) : K := f.row.value v / f.denominator

inductive Kind | one | real | integer | linear | relu | step | floor | product deriving DecidableEq

/-- The argument of a product lists its factors, each as often as it occurs. -/
structure Gate where (kind : Kind) (argument : Form)

@[simp] def Row.variables : Row → List Nat
  | .nil => []
  | .cons i _ rest => i :: rest.variables
@[simp] def monomial (v : Nat → K) : List Nat → K
  | [] => 1
  | i :: rest => v i * monomial v rest

/-- The values of the inputs, by their variables. An input that is not listed is 0. -/
structure Point (K : Type) where (reals : List (Nat × K)) (integers : List (Nat × Int))

def Gate.value (p : Point K) (i : Nat) (v : Nat → K) (g : Gate) : K :=
  match g.kind with
  | .one => 1
  | .real => (p.reals.lookup i).getD 0
  | .integer => ((p.integers.lookup i).getD 0 : Int)
  | .linear => g.argument.value v
  | .relu => relu (g.argument.value v)
  | .step => step (g.argument.value v)
  | .floor => floor (g.argument.value v)
  | .product => monomial v g.argument.row.variables

/-- `products` proposes, for each variable, pairs of another variable and the product of the two.
Only with `floors` may a proof use that a floor lies just below its argument. -/
structure Circuit where (floors : Bool) (gates : RArray Gate) (products : RArray (List (Nat × Nat)))

/-- From `first` on, each gate has a positive denominator and reads only earlier variables. -/
def ordered (gates : RArray Gate) : (first : Nat) → Bool :=
  gates.rec (fun g first => isPositive g.argument.denominator && g.argument.row.all fun j _ => Nat.blt j first)
    fun middle _ _ left right first => (left first).and' (right middle)

theorem ordered_sound {gates : RArray Gate} (h : ordered gates first) (later : first ≤ i) :
    0 < (gates.get i).argument.denominator ∧ ∀ j ∈ (gates.get i).argument.row.variables, j < i := by
  induction gates generalizing first with
  | leaf g =>
    simp only [ordered, Bool.and_eq_true, isPositive_iff] at h
    refine ⟨h.1, ?_⟩
    have := h.2; show ∀ j ∈ g.argument.row.variables, _
    generalize g.argument.row = row at this
    induction row <;> simp_all; omega
  | branch middle _ _ left right =>
    have ⟨h₁, h₂⟩ := both_true h
    simp only [RArray.get]
    cases side : Nat.ble middle i
    · exact left h₁ later
    · exact right h₂ (Nat.le_of_ble_eq_true side)

theorem Gate.value_congr {g : Gate} {w : Nat → K} (h : ∀ j ∈ g.argument.row.variables, v j = w j) :
    g.value p i v = g.value p i w := by
  have : g.argument.row.value v = g.argument.row.value w
      ∧ monomial v g.argument.row.variables = monomial w g.argument.row.variables := by
    generalize g.argument.row = row at h
    induction row <;> simp_all
  simp only [Gate.value, Form.value, this]

namespace Circuit
variable {c : Circuit}

def gate (c : Circuit) (i : Nat) : Gate := c.gates.get i
def is (c : Circuit) (kind : Kind) (i : Nat) : Bool := Nat.beq (c.gate i).kind.ctorIdx kind.ctorIdx
@[simp] theorem is_iff : c.is kind i ↔ (c.gate i).kind = kind := by
  unfold is; cases (c.gate i).kind <;> cases kind <;> decide

def wellFormed (c : Circuit) : Bool := c.is .one 0 && ordered c.gates 0

/-- The values of the variables below `count`. -/
def below (c : Circuit) (p : Point K) : (count : Nat) → Nat → K
  | 0, _ => 0
  | i + 1, j => if j = i then (c.gate i).value p i (c.below p i) else c.below p i j
def value (c : Circuit) (p : Point K) (i : Nat) : K := (c.gate i).value p i (c.below p i)

/-- `v` gives every variable its value, at some point. -/
structure Computes (c : Circuit) (v : Nat → K) : Prop where
  one : v 0 = 1
  positive (i) : 0 < (c.gate i).argument.denominator
  gate (i) : ∃ p, v i = (c.gate i).value p i v
  floors : c.floors → HasFloor K

theorem computes (h : c.wellFormed) (floors : c.floors → HasFloor K) (p : Point K) :
    c.Computes (c.value p) := by
  simp only [wellFormed, Bool.and_eq_true, is_iff] at h
  have order (i) := ordered_sound h.2 (Nat.zero_le i)
  have earlier (i j) (less : j < i) : c.below p i j = c.value p j := by
    induction i with
    | zero => omega
    | succ i ih => rw [below]; split; simp only [*, value]; exact ih (by omega)
  exact ⟨by simp only [value, Gate.value, h.1], fun i => (order i).1,
    fun i => ⟨p, Gate.value_congr fun j read => earlier i j ((order i).2 j read)⟩, floors⟩

/-! A row of integers is an integer. -/

def isWhole (c : Circuit) (n : Row) : Bool := n.all fun i _ => c.is .integer i || c.is .step i || c.is .floor i
theorem isWhole_sound (hv : c.Computes v) (h : c.isWhole n) : ∃ m : Int, n.value v = m := by
  induction n with
  | nil => exact ⟨0, by simp⟩
  | cons i a rest ih =>
    simp only [isWhole, Row.all_cons, Bool.or_eq_true, is_iff] at h
    have ⟨m, hm⟩ := ih h.2
    have ⟨k, hk⟩ : ∃ k : Int, v i = k := by
      have ⟨p, value⟩ := hv.gate i
      rcases h.1 with (kind | kind) | kind <;> simp only [Gate.value, kind, step] at value
      · exact ⟨_, value⟩
      · split at value; exact ⟨1, by simpa⟩; exact ⟨0, by simpa⟩
      · exact ⟨_, value⟩
    exact ⟨a * k + m, by simp [hm, hk]⟩

/-! A product of rows is a row, if each of its monomials is a variable. -/

def factors (c : Circuit) (i : Nat) : List Nat :=
  if i = 0 then [] else if c.is .product i then (c.gate i).argument.row.variables else [i]
theorem monomial_factors (hv : c.Computes v) (i) : monomial v (c.factors i) = v i := by
  have ⟨p, value⟩ := hv.gate i
  unfold factors; split
  · simp [*, hv.one]
  · split
    next kind => simpa only [Gate.value, is_iff.1 kind] using value.symm
    next => simp

/-- The default is right where one of the two is the constant. -/
def productOf (c : Circuit) (i j : Nat) : Nat := ((c.products.get i).lookup j).getD (i + j)
def hasProduct (c : Circuit) (i j : Nat) : Bool :=
  (c.factors i ++ c.factors j).isPerm (c.factors (c.productOf i j))
theorem hasProduct_sound (hv : c.Computes v) (h : c.hasProduct i j) : v (c.productOf i j) = v i * v j := by
  have append (a b) : monomial v (a ++ b) = monomial v a * monomial v b := by
    induction a <;> simp_all [Semiring.mul_assoc]
  have permuted {a b} (h : List.Perm a b) : monomial v a = monomial v b := by
    induction h <;> simp_all [CommSemiring.mul_left_comm]
  simpa only [append, monomial_factors hv] using (permuted (List.isPerm_iff.1 h)).symm

def timesVariable (c : Circuit) (i : Nat) : Row → Row
  | .nil => .nil
  | .cons j b rest => .cons (c.productOf i j) b (c.timesVariable i rest)
def multiply (c : Circuit) (g : Row) : Row → Row
  | .nil => .nil
  | .cons i a rest => (c.multiply g rest).addMultiple a (c.timesVariable i g)
def canMultiply (c : Circuit) (g f : Row) : Bool :=
  f.all fun i a => isZero a || g.all fun j b => isZero b || c.hasProduct i j

theorem value_multiply (hv : c.Computes v) (h : c.canMultiply g f) :
    (c.multiply g f).value v = f.value v * g.value v := by
  have once {i g} (h : Row.all (fun j b => isZero b || c.hasProduct i j) g) :
      (c.timesVariable i g).value v = v i * g.value v := by
    induction g with
    | nil => simp [timesVariable]
    | cons j b rest ih =>
      simp only [Row.all_cons, Bool.or_eq_true, isZero_iff] at h
      rcases h with ⟨rfl | has, others⟩
      · simp [timesVariable, ih others]; grind only
      · simp [timesVariable, ih others, hasProduct_sound hv has]; grind only
  induction f with
  | nil => simp [multiply]
  | cons i a rest ih =>
    simp only [canMultiply, Row.all_cons, Bool.or_eq_true, isZero_iff] at h
    rcases h with ⟨rfl | has, others⟩
    · simp [multiply, ih others]; grind only
    · simp [multiply, ih others, once has]; grind only
end Circuit
end ExactNets
end
