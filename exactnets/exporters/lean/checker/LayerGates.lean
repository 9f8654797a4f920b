import Layer
import Terms
/-! ## The gates that compute a layer -/
noncomputable section
namespace ExactNets
open Lean.Grind
variable {K : Type} [OrderedField K] {v : Nat → K} {c : Circuit}

def dotTerm : List Rat → List Term → Term
  | w :: ws, x :: xs => bif isZero w.num then dotTerm ws xs else (x.scale w).add (dotTerm ws xs)
  | _, _ => .num 0
def Affine.term (a : Affine) (x : List Term) : Term := (dotTerm a.weights x).add (.scale a.bias (.num 1))

theorem Affine.value_term {a : Affine} : (a.term x).value v = a.eval (x.map (Term.value v)) := by
  have dots (ws) : (dotTerm ws x).value v = dot ws (x.map (Term.value v)) := by
    induction ws generalizing x with
    | nil => rfl
    | cons w ws ih =>
      cases x; rfl
      rw [dotTerm]; cases zero : isZero w.num
      · simp [Term.value, dot, ih]
      · simp [dot, ih, ofRat, isZero_iff.1 zero, Field.div_eq_mul_inv]; grind only
  simp [term, eval, Term.value, dots]

def Activation.term (gate : Nat) (z : Term) : Activation → Term
  | .relu => .max gate z (.num 0)
  | .leaky slope =>
    (z.scale slope).add ((Term.max gate z (.num 0)).sub ((Term.max gate z (.num 0)).scale slope))
  | .step => .step gate z
  | .floor => .floor gate z
  | .identity => z

theorem Activation.value_term {a : Activation} : (a.term gate z).value v = a.eval (z.value v) := by
  cases a <;> simp only [term, eval, Term.value, ExactNets.relu]; grind only

/-- Where a layer is in a circuit: the gate of each activation, and the value of each neuron. -/
structure Place where (gates : List Nat) (values : List Form)
def held (values : List Form) : List Term := values.map .form
@[simp] theorem value_held : (held values).map (Term.value v) = values.map (Form.value v) := by
  simp [held, Term.value]

def Layer.terms (x : List Term) : Layer → List Nat → List Term
  | [], _ => []
  | n :: layer, gates => n.activation.term (gates.headD 0) (n.input.term x) :: Layer.terms x layer gates.tail
def Layer.isAt (c : Circuit) (layer : Layer) (x : List Term) (place : Place) : Bool :=
  areIn c (layer.terms x place.gates) place.values

theorem Layer.isAt_sound {layer : Layer} (hv : c.Computes v) (h : layer.isAt c x place) :
    layer.eval (x.map (Term.value v)) = (held place.values).map (Term.value v) := by
  rw [value_held, ← areIn_sound hv h]
  generalize place.gates = gates; clear h
  induction layer generalizing gates with
  | nil => rfl
  | cons n layer ih => simp only [terms, List.map_cons, ← ih, Activation.value_term, Affine.value_term]; rfl

def readsOut (c : Circuit) (output : List Affine) (x : List Term) (ys : List Nat) : Bool :=
  areIn c (output.map (·.term x)) (ys.map .one)
theorem readsOut_sound (hv : c.Computes v) (h : readsOut c output x ys) :
    output.map (·.eval (x.map (Term.value v))) = ys.map v := by
  simpa [Function.comp_def, Affine.value_term] using areIn_sound hv h
end ExactNets
end
