import Lean.Elab.Tactic.ElabTerm
/-! ## Reading a certificate

Lean's elaborator is slow on long terms, so these elaborators only pass terms to the kernel, which checks them.
They declare nothing, and no theorem's statement uses them. -/
namespace ExactNets.Data
open Lean Meta Elab

abbrev Reader := StateRefT (List String) MetaM

def next : Reader String := modifyGet fun words => (words.headD "", words.tail)
def take (word : String) : Reader Bool :=
  modifyGet fun words => if words.head? == some word then (true, words.tail) else (false, words)

def number : Reader Int := do
  let word ← next
  let some n := word.toInt? | throwError "expected a number, found '{word}'"
  return n

/-- A balanced tree of the items from `first` to `last`. -/
partial def tree (type : Expr) (items : Array Expr) (first last : Nat) : Expr :=
  if first == last then mkApp2 (mkConst ``RArray.leaf [0]) type items[first]! else
    let middle := (first + last) / 2 + 1
    mkApp4 (mkConst ``RArray.branch [0]) type (mkRawNatLit middle) (tree type items first (middle - 1))
      (tree type items middle last)

def items (item : Reader Expr) : Reader (Array Expr) := do
  unless ← take "[" do throwError "expected '['"
  let mut found := #[]
  while !(← take "]") do found := found.push (← item)
  return found

/-- A value is its constructor's name, unless the type has only one, and then its fields.
A list, a row or an array is its items between `[` and `]`. -/
partial def value (type : Expr) : Reader Expr := do
  let .const name levels := type.getAppFn | throwError "cannot read {type}"
  if name == ``Nat then return mkRawNatLit (← number).toNat
  if name == ``Int then
    match ← number with
    | .ofNat n => return .app (mkConst ``Int.ofNat) (mkRawNatLit n)
    | .negSucc n => return .app (mkConst ``Int.negSucc) (mkRawNatLit n)
  if name == ``RArray then
    let found ← items (value type.appArg!)
    return tree type.appArg! found 0 (found.size - 1)
  let .inductInfo info ← getConstInfo name | value (← whnf type)
  let bare (constructor : Name) := mkAppN (.const constructor levels) type.getAppArgs
  let applied (constructor : Name) (left : Nat) : Reader Expr := do
    let mut result := bare constructor
    let mut fields ← inferType result
    for _ in [left:fields.getForallArity] do
      result := result.app (← value fields.bindingDomain!)
      fields := fields.bindingBody!
    return result
  match info.ctors with
  | [only] => applied only 0
  | [nil@(.str _ "nil"), cons] => return (← items (applied cons 1)).foldr .app (bare nil)
  | _ => applied (name.str (← next)) 0

elab "data% " text:str : term <= type => do
  let words := ((text.getString.replace "\n" " ").splitOn " ").filter (· != "")
  let (result, []) ← (value (← instantiateMVars type)).run words | throwError "words are left over"
  return ShareCommon.shareCommon' result

/-- Close each goal with a proof, and leave it to the kernel to see that the two agree. -/
elab "by_kernel " proofs:term,+ : tactic => proofs.getElems.forM fun proof => Tactic.withMainContext do
  (← Tactic.getMainGoal).assign (← Tactic.elabTerm proof none)

/-- The same, for one term: it stands where the expected type is needed. -/
elab "kernel% " proof:term : term <= type => do
  mkExpectedTypeHint (← instantiateMVars (← Term.withSynthesize (Term.elabTerm proof none))) type

/-- The term itself, elaborated completely before the text that follows it. -/
syntax (name := eager) "eager% " term : term
@[term_elab eager] def elaborateEagerly : Term.TermElab := fun text type => do
  instantiateMVars (← Term.withSynthesize (Term.elabTermEnsuringType text[1] type))

/-- A proof of an equation whose sides the kernel computes to be the same. -/
elab "computed%" : term <= type => do
  mkExpectedTypeHint (← mkEqRefl (← instantiateMVars type).appArg!) type
end ExactNets.Data
