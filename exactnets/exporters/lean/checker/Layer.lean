import Numbers
/-! ## Layers -/
namespace ExactNets
variable {K : Type} [OrderedField K]

structure Affine where (weights : List Rat) (bias : Rat)
inductive Activation | relu | leaky (slope : Rat) | step | floor | identity
structure Neuron where (activation : Activation) (input : Affine)
abbrev Layer := List Neuron

def dot : List Rat → List K → K
  | w :: ws, x :: xs => ofRat w * x + dot ws xs
  | _, _ => 0
def Affine.eval (a : Affine) (x : List K) : K := dot a.weights x + ofRat a.bias
def Activation.eval (z : K) : Activation → K
  | .relu => ExactNets.relu z
  | .leaky slope => ofRat slope * z + (1 - ofRat slope) * ExactNets.relu z
  | .step => ExactNets.step z
  | .floor => ExactNets.floor z
  | .identity => z
def Layer.eval (layer : Layer) (x : List K) : List K := layer.map fun n => n.activation.eval (n.input.eval x)
end ExactNets
