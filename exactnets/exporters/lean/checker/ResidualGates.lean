import Residual
import LayerGates
/-! ## The gates that compute a residual network -/
noncomputable section
namespace ExactNets
variable {K : Type} [OrderedField K] {v : Nat → K} {c : Circuit}

/-- For each block, its neuron's gate and the state after it. -/
abbrev Residual.Trace := List (Nat × List Form)

def Block.terms (b : Block) (gate : Nat) (x : List Term) : List Term :=
  List.zipWith (fun xᵢ vᵢ => xᵢ.add (.scale vᵢ (.max gate (b.input.term x) (.num 0)))) x b.v
theorem Block.value_terms {b : Block} : (b.terms gate x).map (Term.value v) = b.eval (x.map (Term.value v)) := by
  simp [terms, eval, Term.value, Affine.value_term, relu, List.zipWith_map_left]

def Residual.follows (c : Circuit) (output : List Affine) (ys : List Nat) :
    List Block → Residual.Trace → List Term → Bool
  | [], _, x => readsOut c output x ys
  | block :: blocks, (gate, state) :: trace, x =>
    (areIn c (block.terms gate x) state).and' (follows c output ys blocks trace (held state))
  | _, _, _ => false

def Residual.Gives (f : Residual) (v : Nat → K) (x : List Term) (ys : List Nat) : Prop :=
  f.eval (x.map (Term.value v)) = ys.map v

theorem Residual.gives {f : Residual} (hv : c.Computes v) (trace) (h : follows c f.output ys f.blocks trace x) :
    f.Gives v x ys := by
  obtain ⟨blocks, output⟩ := f
  simp only [Gives, eval] at h ⊢
  fun_induction follows c output ys blocks trace x
  next => exact readsOut_sound hv h
  next ih =>
    rw [List.foldl_cons, ← Block.value_terms, areIn_sound hv (both_true h).1, ← value_held, ih (both_true h).2]
  next => contradiction
end ExactNets
end
