import Layer
/-! ## Residual networks, with one neuron a block -/
namespace ExactNets
variable {K : Type} [OrderedField K]

structure Block where (input : Affine) (v : List Rat)
def Block.eval (b : Block) (x : List K) : List K :=
  List.zipWith (fun xᵢ vᵢ => xᵢ + ofRat vᵢ * relu (b.input.eval x)) x b.v

structure Residual where (blocks : List Block) (output : List Affine)
def Residual.eval (f : Residual) (x : List K) : List K :=
  f.output.map (·.eval (f.blocks.foldl (fun h block => block.eval h) x))
def Residual.width (f : Residual) : Nat := if f.blocks.isEmpty then 0 else 1
def Residual.depth (f : Residual) : Nat := f.blocks.length
end ExactNets
