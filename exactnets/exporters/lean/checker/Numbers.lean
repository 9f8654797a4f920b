/-! ## Numbers -/
namespace ExactNets
open Lean.Grind Std

/-- An ordered field, in the terms of core Lean. `floor` may be any function, unless `HasFloor` is assumed. -/
class OrderedField (K : Type) extends Field K, LE K, LT K, LawfulOrderLT K, IsLinearOrder K, OrderedRing K where
  [compare : DecidableLE K]
  floor : K → Int
attribute [instance] Ring.intCast
attribute [instance_reducible, instance] OrderedField.compare
variable {K : Type} [OrderedField K]

def ofRat (q : Rat) : K := (q.num : K) / ((q.den : Int) : K)
def max (a b : K) : K := if a ≤ b then b else a
def min (a b : K) : K := -max (-a) (-b)
def abs (z : K) : K := max z (-z)
def relu (z : K) : K := max z 0
def step (z : K) : K := if 0 ≤ z then 1 else 0
def floor (z : K) : K := (OrderedField.floor z : Int)
def mod (a b : K) : K := a - b * floor (a / b)

class HasFloor (K : Type) [OrderedField K] : Prop where
  between (z : K) : floor z ≤ z ∧ z < floor z + 1

/-- The rationals are an example, so no theorem is empty for want of a field. -/
instance : OrderedField Rat where floor := Rat.floor
instance : HasFloor Rat := ⟨fun z => ⟨z.floor_le, Rat.intCast_add _ 1 ▸ z.lt_floor_add_one⟩⟩
end ExactNets
