import Programs
/-! ## Networks whose weights lie in the field -/
namespace ExactNets.Family
variable {K : Type} [OrderedField K]

structure Affine (K : Type) where (weights : List K) (bias : K)
structure Neuron (K : Type) where (activation : K → K) (input : Affine K)
structure Network (K : Type) where (hidden : List (List (Neuron K))) (output : List (Affine K))

def dot : List K → List K → K
  | w :: ws, x :: xs => w * x + dot ws xs
  | _, _ => 0
def length {α : Type} (items : List α) : K := (items.length : Int)
/-- The entries of an array of inputs or outputs are `forEach low high fun j => [x j]`. -/
def forEach (low high : K) (items : K → List K) : List K := (indices low high).flatMap items
def Affine.eval (a : Affine K) (x : List K) : K := dot a.weights x + a.bias
def Network.eval (f : Network K) (x : List K) : List K :=
  f.output.map (·.eval (f.hidden.foldl (fun h layer => layer.map fun n => n.activation (n.input.eval h)) x))
def Network.depth (f : Network K) : K := length f.hidden
def Network.activations (f : Network K) : List (K → K) := f.hidden.flatten.map (·.activation)
end ExactNets.Family
