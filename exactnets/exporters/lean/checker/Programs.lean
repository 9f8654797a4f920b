import Numbers
/-! ## The operations of a family's text

Every number lies in the field, and an integer is a number that equals its floor. An array is a function of its
indices. Every operation is total: `1 / 0`, an empty maximum and `div a 0` are 0. -/
noncomputable section
namespace ExactNets.Family
open Classical
variable {K : Type} [OrderedField K]

def IsInteger (z : K) : Prop := floor z = z
def InRange (j low high : K) : Prop := IsInteger j ∧ low ≤ j ∧ j ≤ high
def select (condition : Prop) (a b : K) : K := if condition then a else b

def power (base exponent : K) : K := base ^ OrderedField.floor exponent
def ceil (z : K) : K := -floor (-z)
def div (a b : K) : K := select (0 < b) (floor (a * b⁻¹)) 0
def mod (a b : K) : K := a + -(b * div a b)
def leaky_relu (z slope : K) : K := relu z + slope * (z + -relu z)
def ceil_log2 (z : K) : K :=
  if h : ∃ n : K, IsInteger n ∧ power 2 n < 2 * z ∧ z ≤ power 2 n then h.choose else 0

/-- The integers from `low` to `high`, in order. -/
def indices (low high : K) : List K :=
  (List.range (OrderedField.floor high + OrderedField.floor (-low) + 1).toNat).map
    fun k : Nat => ceil low + (k : Int)
def entries (low high : K) (f : K → K) : List K := (indices low high).map f
def sum (low high : K) (f : K → K) : K := (entries low high f).foldr (· + ·) 0
def prod (low high : K) (f : K → K) : K := (entries low high f).foldr (· * ·) 1
def maximum (low high : K) (f : K → K) : K := (entries low high f).foldr max ((entries low high f).headD 0)
def minimum (low high : K) (f : K → K) : K := -maximum low high fun j => -f j

/-- The state after `for i in low .. high: state := body i state`. -/
def loop {State : Type} (low high : K) (state : State) (body : K → State → State) : State :=
  (indices low high).foldl (fun state i => body i state) state
/-- A value that is kept past a call goes through one ReLU in each of the call's `depth` layers. -/
def keep (depth value : K) : K := select (depth = 0) value (relu value)

scoped macro_rules
  | `($a - $b) => `($a + -$b)
  | `($a / $b) => `($a * $b⁻¹)
  | `($a ^ $b) => `(power $a $b)
end ExactNets.Family
end
