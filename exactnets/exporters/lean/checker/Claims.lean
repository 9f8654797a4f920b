import Terms
/-! ## Claims

A claim is proved by showing that the region where it fails is empty, case by case. -/
noncomputable section
namespace ExactNets
open Lean Lean.Grind Classical
variable {K : Type} [OrderedField K] {v : Nat → K} {c : Circuit}

/-- In a comparison, `difference` is proposed for `b - a`. -/
inductive Claim
  | true
  | false
  | eq (a b : Term) (difference : Form)
  | le (a b : Term) (difference : Form)
  | lt (a b : Term) (difference : Form)
  | not (p : Claim)
  | and (p q : Claim)
  | or (p q : Claim)
  | implies (p q : Claim)
  | ite (p q r : Claim)

inductive Region | everywhere | nowhere | only (c : Constraint) | both (a b : Region) | either (a b : Region)

@[simp] def Region.Contains (v : Nat → K) : Region → Prop
  | everywhere => True
  | nowhere => False
  | only c => c.Holds v
  | both a b => a.Contains v ∧ b.Contains v
  | either a b => a.Contains v ∨ b.Contains v

namespace Claim
def Holds (v : Nat → K) : Claim → Prop
  | true => True
  | false => False
  | eq a b _ => a.value v = b.value v
  | le a b _ => a.value v ≤ b.value v
  | lt a b _ => a.value v < b.value v
  | not p => ¬ p.Holds v
  | and p q => p.Holds v ∧ q.Holds v
  | or p q => p.Holds v ∨ q.Holds v
  | implies p q => p.Holds v → q.Holds v
  | ite p q r => if p.Holds v then q.Holds v else r.Holds v

def fits (c : Circuit) : Claim → Bool
  | true | false => .true
  | eq a b difference | le a b difference | lt a b difference => (b.sub a).isIn c difference
  | not p => p.fits c
  | and p q | or p q | implies p q => p.fits c && q.fits c
  | ite p q r => p.fits c && q.fits c && r.fits c

/-- Where the claim holds, and where it fails. -/
def regions : Claim → Region × Region
  | true => (.everywhere, .nowhere)
  | false => (.nowhere, .everywhere)
  | eq _ _ f => (.only ⟨.eq, f.row⟩, .either (.only ⟨.gt, f.row⟩) (.only ⟨.gt, f.row.negate⟩))
  | le _ _ f => (.only ⟨.ge, f.row⟩, .only ⟨.gt, f.row.negate⟩)
  | lt _ _ f => (.only ⟨.gt, f.row⟩, .only ⟨.ge, f.row.negate⟩)
  | not p => (p.regions.2, p.regions.1)
  | and p q => (.both p.regions.1 q.regions.1, .either p.regions.2 q.regions.2)
  | or p q => (.either p.regions.1 q.regions.1, .both p.regions.2 q.regions.2)
  | implies p q => (.either p.regions.2 q.regions.1, .both p.regions.1 q.regions.2)
  | ite p q r => (.either (.both p.regions.1 q.regions.1) (.both p.regions.2 r.regions.1),
      .either (.both p.regions.1 q.regions.2) (.both p.regions.2 r.regions.2))

theorem regions_sound {p : Claim} (hv : c.Computes v) (h : p.fits c) :
    (p.regions.1.Contains v ↔ p.Holds v) ∧ (p.regions.2.Contains v ↔ ¬ p.Holds v) := by
  induction p <;> simp only [fits, Bool.and_eq_true] at h <;> simp only [regions, Region.Contains, Holds]
  case eq a b f | le a b f | lt a b f =>
    have positive : 0 < f.denominator := by simp [Term.isIn] at h; exact h.1.2
    have sign (r : Relation) : r.Holds (f.row.value v) ↔ r.Holds (b.value v - a.value v) := by
      rw [(Form.equals_value positive).2, ← Term.isIn_sound hv h]; exact Relation.scaled (cast_pos positive)
    have ge := sign .ge; have gt := sign .gt
    simp only [Constraint.Holds, Relation.Holds, Row.value_negate] at ge gt ⊢; clear sign h; grind only
  all_goals grind only
end Claim

/-- A proof that no point lies in all of some regions. It takes the first region apart, or ends by the rules. -/
inductive Cases | take (rest : Cases) | either (first second : Cases) | absurd (proof : Proof)

def Cases.refute (c : Circuit) (facts : RArray Fact) (count : Nat) : Cases → List Region → Known → Bool
  | take rest, .everywhere :: regions, known => rest.refute c facts count regions known
  | take rest, .only constraint :: regions, known => rest.refute c facts count regions (constraint :: known)
  | take rest, .both a b :: regions, known => rest.refute c facts count (a :: b :: regions) known
  | either first second, .either a b :: regions, known =>
    (first.refute c facts count (a :: regions) known).and' (second.refute c facts count (b :: regions) known)
  | absurd _, .nowhere :: _, _ => true
  | absurd proof, _, known => proof.shows c facts count [⟨.gt, .nil⟩] known
  | _, _, _ => false

theorem Cases.sound {cases : Cases} (hv : c.Computes v) (proved : Proved c facts count) (holds : AllHold v known)
    (inside : ∀ region ∈ regions, region.Contains v) : ¬ cases.refute c facts count regions known := by
  fun_induction refute c facts count cases regions known <;> intro h <;>
    try simp only [List.forall_mem_cons, Region.Contains] at inside
  next ih => exact ih holds inside.2 h
  next ih => exact ih (allHold_cons.2 ⟨inside.1, holds⟩) inside.2 h
  next ih => exact ih holds (by simpa [and_assoc] using inside) h
  next first second =>
    rcases inside.1 with side | side
    · exact first holds (List.forall_mem_cons.2 ⟨side, inside.2⟩) (both_true h).1
    · exact second holds (List.forall_mem_cons.2 ⟨side, inside.2⟩) (both_true h).2
  next => exact inside.1
  next => have : (0 : K) < 0 := (allHold_cons.1 (Proof.sound hv (proved.hold hv) holds h)).1; grind only
  next => contradiction

theorem Claim.holds (hv : c.Computes v) (proved : Proved c facts count) (p : Claim) (cases : Cases)
    (h : p.fits c && cases.refute c facts count [p.regions.2] []) : p.Holds v :=
  have ⟨fits, empty⟩ := Bool.and_eq_true_iff.1 h
  byContradiction fun fails => Cases.sound hv proved allHold_nil (by simpa [(regions_sound hv fits).2]) empty
end ExactNets
end
