import Recurrent
import LayerGates
/-! ## The gates that compute a recurrent network -/
noncomputable section
namespace ExactNets
variable {K : Type} [OrderedField K] {v : Nat → K} {c : Circuit}

/-- For each cell, the places of its forward and its backward states, each in the order in which they arise. -/
abbrev Recurrent.Trace := List (List Place × List Place)

abbrev tokenValues (v : Nat → K) (xs : List (List Term)) : List (List K) := xs.map (List.map (Term.value v))
def statesIn (places : List Place) : List (List Term) := places.map (held ·.values)

def Layer.follows (c : Circuit) (layer : Layer) : List (List Term) → List Place → (state : List Term) → Bool
  | [], [], _ => true
  | x :: xs, place :: places, state =>
    (layer.isAt c (x ++ state) place).and' (layer.follows c xs places (held place.values))
  | _, _, _ => false
theorem Layer.follows_sound {layer : Layer} (hv : c.Computes v) (h : layer.follows c xs places state) :
    layer.states (state.map (Term.value v)) (tokenValues v xs) = tokenValues v (statesIn places) := by
  fun_induction follows c layer xs places state
  next => rfl
  next ih =>
    rw [tokenValues, List.map_cons, states, ← List.map_append, isAt_sound hv (both_true h).1,
      ih (both_true h).2]; rfl
  next => contradiction

def Cell.follows (c : Circuit) (xs : List (List Term)) (ahead back : List Place) : Cell → Bool
  | .oneWay layer => layer.follows c xs ahead []
  | .twoWay forward backward _ => forward.follows c xs ahead [] && backward.follows c xs.reverse back []
def Cell.terms (ahead back : List Place) : Cell → List (List Term)
  | .oneWay _ => statesIn ahead
  | .twoWay _ _ mix =>
    (List.zipWith (· ++ ·) (statesIn ahead) (statesIn back).reverse).map fun h => mix.map (·.term h)
theorem Cell.follows_sound {cell : Cell} (hv : c.Computes v) (h : cell.follows c xs ahead back) :
    cell.eval (tokenValues v xs) = tokenValues v (cell.terms ahead back) := by
  cases cell <;> simp only [follows, Bool.and_eq_true] at h
  · exact Layer.follows_sound hv h
  · have forward := Layer.follows_sound hv h.1; have backward := Layer.follows_sound hv h.2
    simp only [tokenValues, List.map_nil, List.map_reverse] at forward backward
    simp only [eval, terms, tokenValues]
    rw [forward, backward, ← List.map_reverse, List.zipWith_map]
    simp [Function.comp_def, Affine.value_term]

def readsAllOut (c : Circuit) (output : List Affine) : List (List Term) → List (List Nat) → Bool
  | [], [] => true
  | x :: xs, y :: ys => readsOut c output x y && readsAllOut c output xs ys
  | _, _ => false
theorem readsAllOut_sound (hv : c.Computes v) (h : readsAllOut c output xs ys) :
    (tokenValues v xs).map (fun h => output.map (·.eval h)) = ys.map (List.map v) := by
  fun_induction readsAllOut c output xs ys <;> simp at h
  next => rfl
  next ih => simp only [List.map_cons, readsOut_sound hv h.1, ih h.2]

def Recurrent.follows (c : Circuit) (output : List Affine) (ys : List (List Nat)) :
    List Cell → Recurrent.Trace → List (List Term) → Bool
  | [], _, xs => readsAllOut c output xs ys
  | cell :: cells, (ahead, back) :: trace, xs =>
    (cell.follows c xs ahead back).and' (follows c output ys cells trace (cell.terms ahead back))
  | _, _, _ => false

def Recurrent.Gives (f : Recurrent) (v : Nat → K) (xs : List (List Term)) (ys : List (List Nat)) : Prop :=
  f.eval (tokenValues v xs) = ys.map (List.map v)

theorem Recurrent.gives {f : Recurrent} (hv : c.Computes v) (trace) (h : follows c f.output ys f.cells trace xs) :
    f.Gives v xs ys := by
  obtain ⟨cells, output⟩ := f
  simp only [Gives, eval] at h ⊢
  fun_induction follows c output ys cells trace xs
  next => exact readsAllOut_sound hv h
  next ih => rw [List.foldl_cons, Cell.follows_sound hv (both_true h).1, ih (both_true h).2]
  next => contradiction
end ExactNets
end
