import Layer
/-! ## Dense networks -/
namespace ExactNets
variable {K : Type} [OrderedField K]

structure Dense where (hidden : List Layer) (output : List Affine)
def Dense.eval (f : Dense) (x : List K) : List K :=
  f.output.map (·.eval (f.hidden.foldl (fun h layer => layer.eval h) x))
def Dense.width (f : Dense) : Nat := (f.hidden.map List.length).foldl Nat.max 0
def Dense.depth (f : Dense) : Nat := f.hidden.length
end ExactNets
