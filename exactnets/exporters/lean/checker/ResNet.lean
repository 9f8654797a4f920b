import Network
/-! ## Residual networks with one neuron in each block, whose weights lie in the field -/
namespace ExactNets.Family
variable {K : Type} [OrderedField K]

structure Block (K : Type) where (input : Affine K) (direction : List K)
structure ResNet (K : Type) where (blocks : List (Block K)) (output : List (Affine K))

def Block.eval (b : Block K) (x : List K) : List K :=
  List.zipWith (fun xᵢ vᵢ => xᵢ + vᵢ * relu (b.input.eval x)) x b.direction
def ResNet.eval (f : ResNet K) (x : List K) : List K :=
  f.output.map (·.eval (f.blocks.foldl (fun h block => block.eval h) x))
def ResNet.depth (f : ResNet K) : K := length f.blocks
end ExactNets.Family
