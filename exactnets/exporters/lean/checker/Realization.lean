import Laws
import Network
/-! ## From a program to a network

A value of a program is a function of the network's input, which lies in `X`. -/
noncomputable section
namespace ExactNets.Family
open Lean.Grind Classical
variable {K : Type} [OrderedField K] [HasFloor K] {X : Type}
set_option linter.unusedSectionVars false

/-- Some values, in order: scalars, arrays, and those that are present under a condition. -/
inductive Bundle (K X : Type)
  | none
  | one (f : X → K)
  | both (a b : Bundle K X)
  | over (low high : K) (entry : K → Bundle K X)
  | when (condition : Prop) (a : Bundle K X)

namespace Bundle
def toList : Bundle K X → List (X → K)
  | none => []
  | one f => [f]
  | both a b => a.toList ++ b.toList
  | over low high entry => (indices low high).flatMap fun j => (entry j).toList
  | when condition a => if condition then a.toList else []
def eval (x : X) : Bundle K X → List K
  | none => []
  | one f => [f x]
  | both a b => a.eval x ++ b.eval x
  | over low high entry => (indices low high).flatMap fun j => (entry j).eval x
  | when condition a => if condition then a.eval x else []
def All (P : (X → K) → Prop) : Bundle K X → Prop
  | none => True
  | one f => P f
  | both a b => a.All P ∧ b.All P
  | over low high entry => ∀ j, InRange j low high → (entry j).All P
  | when condition a => condition → a.All P
def size : Bundle K X → K
  | none => 0
  | one _ => 1
  | both a b => a.size + b.size
  | over low high entry => sum low high fun j => (entry j).size
  | when condition a => select condition a.size 0
def map (g : K → K) : Bundle K X → Bundle K X
  | none => none
  | one f => one fun x => g (f x)
  | both a b => both (a.map g) (b.map g)
  | over low high entry => over low high fun j => (entry j).map g
  | when condition a => when condition (a.map g)

theorem all_iff {A : Bundle K X} : A.All P ↔ ∀ f ∈ A.toList, P f := by
  induction A <;> simp only [All, toList, List.mem_flatMap, mem_indices, *] <;> grind
theorem toList_map {A : Bundle K X} : (A.map g).toList = A.toList.map fun f x => g (f x) := by
  induction A <;> simp [map, toList, List.map_flatMap, apply_ite (List.map _), *]
theorem eval_eq {A : Bundle K X} : A.eval x = A.toList.map (· x) := by
  induction A <;> simp [eval, toList, List.map_flatMap, apply_ite (List.map _), *]
end Bundle

theorem length_nil {α} : (length ([] : List α) : K) = 0 := Ring.intCast_zero
theorem length_cons {α} (a : α) (list) : (length (a :: list) : K) = length list + 1 := cast_succ (list.length : Int)
theorem length_append {α} (a b : List α) : (length (a ++ b) : K) = length a + length b := by
  simp only [length, List.length_append, Int.natCast_add, Ring.intCast_add]
theorem length_map {α β} (g : α → β) (a : List α) : (length (a.map g) : K) = length a := by
  simp only [length, List.length_map]
theorem Bundle.size_eq {A : Bundle K X} : A.size = length A.toList := by
  induction A <;> simp only [size, toList, length_nil, length_cons, length_append, *]
  case one => grind only
  case over low high _ _ =>
    rw [sum, entries]
    induction indices low high <;> simp only [List.map, List.foldr, List.flatMap_nil, List.flatMap_cons, length_nil, length_append, *]
  case when => unfold select; split <;> simp only [length_nil]

/-- The affine combinations of the functions `fs`. -/
inductive Span (fs : List (X → K)) : (X → K) → Prop
  | member {f} : f ∈ fs → Span fs f
  | constant (c : K) : Span fs fun _ => c
  | add {f g} : Span fs f → Span fs g → Span fs fun x => f x + g x
  | scale (c : K) {f} : Span fs f → Span fs fun x => c * f x

namespace Span
variable {fs gs : List (X → K)} {f g : X → K}
theorem congr (h : Span fs f) (same : ∀ x, f x = g x) : Span fs g := funext same ▸ h
theorem trans (h : Span gs f) (each : ∀ g ∈ gs, Span fs g) : Span fs f := by
  induction h with
  | member inside => exact each _ inside
  | constant c => exact constant c
  | add _ _ first second => exact first.add second
  | scale c _ ih => exact ih.scale c
theorem mono (h : Span gs f) (subset : gs ⊆ fs) : Span fs f := h.trans fun _ inside => member (subset inside)
theorem neg (h : Span fs f) : Span fs fun x => -f x := (h.scale (-1)).congr (by grind only)
theorem scaleRight (h : Span fs f) (c : K) : Span fs fun x => f x * c := (h.scale c).congr (by grind only)
theorem select (fs : List (X → K)) (p : Prop) (f g : X → K) (first : p → Span fs f) (second : ¬ p → Span fs g) :
    Span fs fun x => select p (f x) (g x) := by
  by_cases side : p
  · exact (first side).congr fun _ => (if_pos side).symm
  · exact (second side).congr fun _ => (if_neg side).symm
theorem sum (fs : List (X → K)) (low high : K) (f : K → X → K) (h : ∀ j, InRange j low high → Span fs (f j)) :
    Span fs fun x => sum low high fun j => f j x := by
  simp only [Family.sum, entries, ← mem_indices] at h ⊢
  generalize indices low high = list at h
  induction list with
  | nil => exact constant 0
  | cons _ _ ih => rw [List.forall_mem_cons] at h; exact h.1.add (ih h.2)

theorem exists_affine (h : Span fs f) : ∃ a : Affine K, ∀ x, a.eval (fs.map (· x)) = f x := by
  have zero (h : List K) : dot [] h = 0 := by simp only [dot]
  have combine (c : K) (u v : List K) : ∃ w, ∀ h, dot w h = c * dot u h + dot v h := by
    induction u generalizing v with
    | nil => exact ⟨v, by grind only⟩
    | cons a u ih =>
      have ⟨w, later⟩ := ih v.tail
      refine ⟨(c * a + v.headD 0) :: w, fun h => ?_⟩
      cases h <;> cases v <;> simp only [dot, later, List.tail, List.headD] <;> clear ih later <;> grind only
  induction h with
  | constant c => exact ⟨⟨[], c⟩, fun _ => by simp only [Affine.eval, zero]; grind only⟩
  | @member f inside =>
    induction inside with
    | head => exact ⟨⟨[1], 0⟩, fun _ => by simp only [Affine.eval, List.map, dot]; grind only⟩
    | tail _ _ ih =>
      have ⟨a, value⟩ := ih
      exact ⟨⟨0 :: a.weights, a.bias⟩, fun x => by rw [← value]; simp only [Affine.eval, List.map, dot]; grind only⟩
  | add _ _ first second =>
    have ⟨a, p⟩ := first; have ⟨b, q⟩ := second; have ⟨w, r⟩ := combine 1 a.weights b.weights
    exact ⟨⟨w, a.bias + b.bias⟩, fun x => by simp only [← p, ← q, Affine.eval, r]; grind only⟩
  | scale c _ ih =>
    have ⟨a, p⟩ := ih; have ⟨w, r⟩ := combine c a.weights []
    exact ⟨⟨w, c * a.bias⟩, fun x => by simp only [← p, Affine.eval, r, zero]; grind only⟩
end Span

theorem Bundle.spans (A : Bundle K X) : A.All (Span A.toList) := all_iff.2 fun _ => .member

def IsNeuron (allowed : (K → K) → Prop) (fs : List (X → K)) (g : X → K) : Prop :=
  ∃ activation f, allowed activation ∧ Span fs f ∧ g = fun x => activation (f x)
theorem Span.neuron {fs : List (X → K)} (h : Span fs f) (allowed : (K → K) → Prop) (activation)
    (isAllowed : allowed activation) : IsNeuron allowed fs fun x => activation (f x) := ⟨_, _, isAllowed, h, rfl⟩

/-- `n` layers lead from the values `fs` to the values `gs`, and each has at most a number of neurons that `fits`. -/
def Chain (allowed : (K → K) → Prop) (fits : K → Prop) : (n : Nat) → (fs gs : List (X → K)) → Prop
  | 0, fs, gs => ∀ g ∈ gs, Span fs g
  | n + 1, fs, gs => ∃ layer, (∃ bound, fits bound ∧ length layer ≤ bound) ∧
      (∀ g ∈ layer, IsNeuron allowed fs g) ∧ Chain allowed fits n layer gs

variable {allowed : (K → K) → Prop} {fits fits' fits'' : K → Prop}
namespace Chain
variable {fs gs hs ks : List (X → K)}
theorem before (h : Chain allowed fits n gs hs) (each : ∀ g ∈ gs, Span fs g) : Chain allowed fits n fs hs := by
  cases n
  · exact fun g inside => (h g inside).trans each
  · have ⟨layer, size, neurons, rest⟩ := h
    exact ⟨layer, size, fun g inside => have ⟨_, _, p, q, r⟩ := neurons g inside; ⟨_, _, p, q.trans each, r⟩, rest⟩
theorem trans (h : Chain allowed fits m fs gs) (g : Chain allowed fits n gs hs) : Chain allowed fits (n + m) fs hs := by
  induction m generalizing fs with
  | zero => exact g.before h
  | succ _ ih => have ⟨layer, size, neurons, rest⟩ := h; exact ⟨layer, size, neurons, ih rest⟩
theorem beside (h : Chain allowed fits' n fs gs) (g : Chain allowed fits'' n fs hs)
    (total : ∀ a b, fits' a → fits'' b → ∃ bound, fits bound ∧ a + b ≤ bound) : Chain allowed fits n fs (gs ++ hs) := by
  induction n generalizing fs with
  | zero => exact List.forall_mem_append.2 ⟨h, g⟩
  | succ _ ih =>
    have ⟨left, ⟨a, p, _⟩, first, h⟩ := h; have ⟨right, ⟨b, q, _⟩, second, g⟩ := g; have ⟨bound, r, _⟩ := total a b p q
    exact ⟨left ++ right, ⟨bound, r, by rw [length_append]; grind only⟩, List.forall_mem_append.2 ⟨first, second⟩,
      ih (h.before fun _ inside => .member (List.mem_append_left _ inside))
        (g.before fun _ inside => .member (List.mem_append_right _ inside))⟩
theorem empty (n) (h : fits 0) : Chain allowed fits n fs [] := by
  induction n generalizing fs with
  | zero => nofun
  | succ _ ih => exact ⟨[], ⟨0, h, Std.le_of_eq length_nil⟩, nofun, ih⟩
theorem relus {fs gs : List (X → K)} (n) (isAllowed : allowed relu) (each : ∀ g ∈ gs, Span fs g) :
    Chain allowed (· = length gs) (n + 1) fs (gs.map fun g x => relu (g x)) := by
  refine ⟨gs.map fun g x => relu (g x), ⟨_, rfl, Std.le_of_eq (length_map _ _)⟩,
    List.forall_mem_map.2 fun g inside => (each g inside).neuron _ _ isAllowed, ?_⟩
  match n with
  | 0 => exact fun _ => .member
  | n + 1 =>
    have twice (z : K) : relu (relu z) = relu z := by simp only [relu, max]; grind only
    simpa only [length_map, List.map_map, Function.comp_def, twice]
      using relus n isAllowed (fs := gs.map fun g x => relu (g x)) fun _ => .member

theorem exists_network (h : Chain allowed fits n fs gs) : ∃ network : Network K,
    network.hidden.length = n ∧ (∀ layer ∈ network.hidden, ∃ bound, fits bound ∧ length layer ≤ bound) ∧
    (∀ activation ∈ network.activations, allowed activation) ∧ ∀ x, network.eval (fs.map (· x)) = gs.map (· x) := by
  have choice {α} (gs : List (X → K)) (P : α → Prop) (value : α → X → K)
      (h : ∀ g ∈ gs, ∃ a, P a ∧ ∀ x, value a x = g x) :
      ∃ list : List α, (length list : K) = length gs ∧ (∀ a ∈ list, P a) ∧ ∀ x, list.map (value · x) = gs.map (· x) := by
    induction gs with
    | nil => exact ⟨[], rfl, nofun, fun _ => rfl⟩
    | cons _ _ ih =>
      rw [List.forall_mem_cons] at h
      have ⟨a, p, q⟩ := h.1; have ⟨list, size, r, s⟩ := ih h.2
      exact ⟨a :: list, by simp only [length_cons, size], List.forall_mem_cons.2 ⟨p, r⟩, by simp [q, s]⟩
  induction n generalizing fs with
  | zero =>
    have ⟨output, _, _, values⟩ := choice gs (fun _ : Affine K => True) (fun a x => a.eval (fs.map (· x)))
      fun g inside => (h g inside).exists_affine.imp fun _ value => ⟨trivial, value⟩
    exact ⟨⟨[], output⟩, rfl, nofun, nofun, values⟩
  | succ _ ih =>
    have ⟨layer, size, neurons, rest⟩ := h
    have ⟨network, depth, widths, activations, outputs⟩ := ih rest
    have ⟨first, count, kinds, values⟩ := choice layer (fun n : Neuron K => allowed n.activation)
      (fun n x => n.activation (n.input.eval (fs.map (· x)))) fun g inside =>
        have ⟨activation, _, p, q, r⟩ := neurons g inside
        have ⟨a, value⟩ := q.exists_affine
        ⟨⟨activation, a⟩, p, by simp [r, value]⟩
    refine ⟨⟨first :: network.hidden, network.output⟩, by simpa, List.forall_mem_cons.2 ⟨count ▸ size, widths⟩, ?_,
      fun x => by rw [← outputs, ← values]; rfl⟩
    rw [Network.activations, List.flatten_cons, List.map_append]
    exact List.forall_mem_append.2 ⟨List.forall_mem_map.2 kinds, activations⟩
end Chain

/-- The judgement of the rules below: exactly `depth` layers lead from the values `A` to the values `B`. -/
def Layers (allowed : (K → K) → Prop) (fits : K → Prop) (depth : K) (A B : Bundle K X) : Prop :=
  ∃ n : Nat, depth = (n : Int) ∧ Chain allowed fits n A.toList B.toList

namespace Layers
variable {A B C : Bundle K X} {depth d e : K}
theorem start (allowed fits) (A : Bundle K X) : Layers allowed fits 0 A A :=
  ⟨0, Ring.intCast_zero.symm, fun _ => .member⟩
theorem affine (h : Layers allowed fits depth A B) (C : Bundle K X) (each : C.All (Span B.toList)) :
    Layers allowed fits depth A C :=
  have ⟨n, count, chain⟩ := h
  ⟨n, count, Nat.zero_add n ▸ chain.trans (n := 0) (Bundle.all_iff.1 each)⟩
theorem trans (h : Layers allowed fits d A B) (g : Layers allowed fits e B C) : Layers allowed fits (d + e) A C :=
  have ⟨m, p, first⟩ := h; have ⟨n, q, second⟩ := g
  ⟨n + m, by rw [p, q, ← Ring.intCast_add]; exact congrArg Int.cast (by omega), first.trans second⟩
theorem layer (allowed) (fits : K → Prop) (A B : Bundle K X) (size : fits B.size)
    (neurons : B.All (IsNeuron allowed A.toList)) : Layers allowed fits 1 A B :=
  ⟨1, Ring.intCast_one.symm, B.toList, ⟨_, size, Std.le_of_eq Bundle.size_eq.symm⟩, Bundle.all_iff.1 neurons,
    fun _ => .member⟩

/-- `live i state` are the values that are available after the iteration `i`. -/
theorem loop (allowed fits) {State : Type} (low high : K) (state : X → State) (body : X → K → State → State)
    (live : K → (X → State) → Bundle K X) (depth : K → K) (first : IsInteger low) (last : IsInteger high)
    (order : low + -1 ≤ high) (step : ∀ i state, InRange i low high →
      Layers allowed fits (depth i) (live (i + -1) state) (live i fun x => body x i (state x))) :
    Layers allowed fits (sum low high depth) (live (low + -1) state)
      (live high fun x => loop low high (state x) (body x)) := by
  refine range_induction (fun i => Layers allowed fits (sum low i depth) (live (low + -1) state)
    (live i fun x => Family.loop low i (state x) (body x))) first last order ?_ fun i inside ih => ?_
  · simpa only [loop_empty, (Law.sum_empty low (low + -1) depth).resolve_left (by grind only)] using start _ _ _
  · simpa only [loop_last inside, Law.sum_last low i depth inside.1 inside.2.1] using ih.trans (step i _ inside)

theorem keep (fits : K → Prop) (C : Bundle K X) (h : Layers allowed (fun n => fits (n + C.size)) depth A B)
    (isAllowed : allowed relu) (each : C.All (Span A.toList)) :
    Layers allowed fits depth A (.both B (C.map (keep depth))) := by
  have ⟨n, count, chain⟩ := h
  refine ⟨n, count, chain.beside (fits'' := (· = length C.toList)) ?_
    fun a b p q => ⟨_, p, by rw [q, Bundle.size_eq]; exact Std.le_refl _⟩⟩
  rw [Bundle.toList_map]; rw [Bundle.all_iff] at each
  match n with
  | 0 =>
    have zero : depth = 0 := count.trans Ring.intCast_zero
    simpa only [Family.keep, select, zero, if_true, List.map_id', Chain] using each
  | n + 1 =>
    have nonzero : depth ≠ 0 := count ▸ (Std.ne_of_lt (cast_pos (K := K) (m := (n + 1 : Nat)) (by omega))).symm
    simpa only [Family.keep, select, nonzero, if_false] using Chain.relus n isAllowed each

/-- Calls side by side, of which call `j` has layers of at most `width j` neurons. -/
theorem parallel (allowed) (fits : K → Prop) (depth low high : K) (width : K → K) (A : Bundle K X) (B : K → Bundle K X)
    (first : IsInteger low) (order : low ≤ high) (size : fits (sum low high width))
    (each : ∀ j, InRange j low high → Layers allowed (· ≤ width j) depth A (B j)) :
    Layers allowed fits depth A (.over low high B) := by
  have ⟨n, count, _⟩ := each low ⟨first, Std.le_refl _, order⟩
  have chains (list : List K) (inside : ∀ j ∈ list, InRange j low high) :
      Chain allowed (· ≤ (list.map width).foldr (· + ·) 0) n A.toList (list.flatMap fun j => (B j).toList) := by
    induction list with
    | nil => exact .empty n (Std.le_refl _)
    | cons j _ ih =>
      rw [List.forall_mem_cons] at inside
      have ⟨m, same, chain⟩ := each j inside.1
      obtain rfl : m = n := by
        have := congrArg OrderedField.floor (same.symm.trans count); simp only [floor_cast] at this; omega
      exact chain.beside (ih inside.2) fun a b p q => ⟨a + b, by simp only [List.map, List.foldr]; grind only, Std.le_refl _⟩
  have chain := (chains (indices low high) fun _ => mem_indices.1).beside (fits := fits) (.empty (fits := (· = 0)) n rfl)
    fun a b (p : a ≤ sum low high width) q => ⟨_, size, by grind only⟩
  exact ⟨n, count, by rwa [List.append_nil] at chain⟩

theorem exists_network (h : Layers allowed fits depth A B) : ∃ network : Network K, network.depth = depth ∧
    (∀ layer ∈ network.hidden, ∃ bound, fits bound ∧ length layer ≤ bound) ∧
    (∀ activation ∈ network.activations, allowed activation) ∧ ∀ x, network.eval (A.eval x) = B.eval x :=
  have ⟨_, count, chain⟩ := h
  have ⟨network, size, widths, activations, values⟩ := chain.exists_network
  ⟨network, by rw [count, ← size]; rfl, widths, activations, by simpa only [Bundle.eval_eq]⟩
theorem width_le {network : Network K} {width : K}
    (h : ∀ layer ∈ network.hidden, ∃ bound, bound ≤ width ∧ length layer ≤ bound) :
    ∀ layer ∈ network.hidden, length layer ≤ width :=
  fun layer inside => have ⟨_, p, q⟩ := h layer inside; Std.le_trans q p
end Layers
end ExactNets.Family
end
