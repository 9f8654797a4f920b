import Layer
/-! ## Recurrent networks, which read a list of tokens -/
namespace ExactNets
variable {K : Type} [OrderedField K]

/-- The state after each token. A neuron's weights read the token, and then the state before it. -/
def Layer.states (layer : Layer) (state : List K) : List (List K) → List (List K)
  | [] => []
  | x :: xs => layer.eval (x ++ state) :: layer.states (layer.eval (x ++ state)) xs

/-- `mix` reads the forward state, and then the backward one. The empty state counts as 0. -/
inductive Cell | oneWay (layer : Layer) | twoWay (forward backward : Layer) (mix : List Affine)
def Cell.eval (xs : List (List K)) : Cell → List (List K)
  | .oneWay layer => layer.states [] xs
  | .twoWay forward backward mix =>
    (List.zipWith (· ++ ·) (forward.states [] xs) (backward.states [] xs.reverse).reverse).map
      fun h => mix.map (·.eval h)
def Cell.width : Cell → Nat
  | .oneWay layer => layer.length
  | .twoWay forward backward _ => Nat.max forward.length backward.length

structure Recurrent where (cells : List Cell) (output : List Affine)
def Recurrent.eval (f : Recurrent) (xs : List (List K)) : List (List K) :=
  (f.cells.foldl Cell.eval xs).map fun h => f.output.map (·.eval h)
def Recurrent.width (f : Recurrent) : Nat := (f.cells.map Cell.width).foldl Nat.max 0
def Recurrent.depth (f : Recurrent) : Nat := f.cells.length

/-- Every list of `n` of these tokens. -/
def words (tokens : List (List K)) : (n : Nat) → List (List (List K))
  | 0 => [[]]
  | n + 1 => tokens.flatMap fun token => (words tokens n).map (token :: ·)
end ExactNets
