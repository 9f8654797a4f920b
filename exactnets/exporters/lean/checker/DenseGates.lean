import Dense
import LayerGates
/-! ## The gates that compute a dense network -/
noncomputable section
namespace ExactNets
variable {K : Type} [OrderedField K] {v : Nat → K} {c : Circuit}

abbrev Dense.Trace := List Place

def Dense.follows (c : Circuit) (output : List Affine) (ys : List Nat) :
    List Layer → Dense.Trace → List Term → Bool
  | [], _, x => readsOut c output x ys
  | layer :: layers, place :: places, x =>
    (layer.isAt c x place).and' (follows c output ys layers places (held place.values))
  | _, _, _ => false

def Dense.Gives (f : Dense) (v : Nat → K) (x : List Term) (ys : List Nat) : Prop :=
  f.eval (x.map (Term.value v)) = ys.map v

theorem Dense.gives {f : Dense} (hv : c.Computes v) (trace) (h : follows c f.output ys f.hidden trace x) :
    f.Gives v x ys := by
  obtain ⟨hidden, output⟩ := f
  simp only [Gives, eval] at h ⊢
  fun_induction follows c output ys hidden trace x
  next => exact readsOut_sound hv h
  next ih => rw [List.foldl_cons, Layer.isAt_sound hv (both_true h).1, ih (both_true h).2]
  next => contradiction
end ExactNets
end
