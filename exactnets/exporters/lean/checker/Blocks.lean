import Realization
import ResNet
/-! ## From a program to a ResNet whose state is one number -/
noncomputable section
namespace ExactNets.Family
variable {K : Type} [OrderedField K] [HasFloor K] {f g : K → K} {d e : K}
set_option linter.unusedSectionVars false

def scalarState (K : Type) : Bundle K K := .one fun x => x

/-- `f` is a multiple of one ReLU of an affine function. -/
def IsUpdate (f : K → K) : Prop := ∃ c z, Span (scalarState K).toList z ∧ ∀ x, f x = c * relu (z x)
namespace IsUpdate
theorem neuron (h : Span (scalarState K).toList f) : IsUpdate fun x => relu (f x) := ⟨1, f, h, by grind only⟩
theorem scale (a : K) (h : IsUpdate f) : IsUpdate fun x => a * f x :=
  have ⟨c, z, span, value⟩ := h; ⟨a * c, z, span, fun x => by simp only [value]; grind only⟩
theorem scaleRight (a : K) (h : IsUpdate f) : IsUpdate fun x => f x * a :=
  have ⟨c, z, span, value⟩ := h; ⟨a * c, z, span, fun x => by simp only [value]; grind only⟩
theorem neg (h : IsUpdate f) : IsUpdate fun x => -f x :=
  have ⟨c, z, span, value⟩ := h; ⟨-c, z, span, fun x => by simp only [value]; grind only⟩
end IsUpdate

/-- Exactly `depth` blocks map each state `x` to `f x`. -/
def Blocks (depth : K) (f : K → K) : Prop :=
  ∃ blocks : List (Block K), length blocks = depth ∧ ∀ x, blocks.foldl (fun h block => block.eval h) [x] = [f x]

namespace Blocks
theorem start : Blocks (0 : K) fun x => x := ⟨[], length_nil, fun _ => rfl⟩
theorem trans (h : Blocks d f) (k : Blocks e g) : Blocks (d + e) fun x => g (f x) :=
  have ⟨first, p, q⟩ := h; have ⟨second, r, s⟩ := k
  ⟨first ++ second, by rw [length_append, p, r], fun x => by rw [List.foldl_append, q, s]⟩
theorem block (h : IsUpdate f) : Blocks 1 fun x => x + f x := by
  have ⟨c, z, span, value⟩ := h; have ⟨a, affine⟩ := span.exists_affine
  exact ⟨[⟨a, [c]⟩], Lean.Grind.Ring.intCast_one, fun x => by simp only [value, ← affine]; rfl⟩
theorem loop (low high : K) (depth : K → K) (body : K → K → K)
    (h : ∀ i, InRange i low high → Blocks (depth i) (body i)) :
    Blocks (sum low high depth) fun x => loop low high x body := by
  simp only [sum, entries, Family.loop, ← mem_indices] at h ⊢
  generalize indices low high = list at h
  induction list with
  | nil => exact start
  | cons _ _ ih => rw [List.forall_mem_cons] at h; exact h.1.trans (ih h.2)

theorem exists_network (h : Blocks d f) (output : Span (scalarState K).toList g) :
    ∃ network : ResNet K, network.depth = d ∧ ∀ x, network.eval [x] = [g (f x)] :=
  have ⟨blocks, depth, values⟩ := h; have ⟨a, affine⟩ := output.exists_affine
  ⟨⟨blocks, [a]⟩, depth, fun x => by rw [ResNet.eval, values, ← affine]; rfl⟩
end Blocks
end ExactNets.Family
end
