"""Lean identifiers for users' names and for the networks of a problem."""

import re

from exactnets.trusted.checker.verification import Query
from exactnets.trusted.networks.network import Network

from .networks import get_network_type

# The identifiers that the exported text uses, which a user's name must not shadow.
_RESERVED_NAMES = re.compile(
    r"K|Rat|Int|List|True|False|Point|Evidence|Classical|HasFloor|OrderedField|Dense|Residual|Recurrent|_"
    r"|Nat|Lean|Certificate|Circuit|Claim|Fact|Proved|Term|absurd|inferInstance"
    r"|Member|Network|Model|Bundle|Span|Layers|Law|Expression|Formula|Unary|Binary|Unit|And|Or|Exists|Std|Prop"
    r"|IsInteger|InRange|select|power|ceil|div|leaky_relu|ceil_log2|sum|prod|maximum|minimum|loop|keep"
    r"|ResNet|Blocks|IsUpdate|scalarState|length|forEach|layer|activation|slope|keep_nonneg|loop_rule|rfl"
    r"|max|min|abs|relu|step|floor|mod|words|network|refutation|(claim|condition|size|derived)_[0-9]+"
)


def format_identifier(name: str) -> str:
    """Return `name` as a Lean identifier. A word may be a keyword, so it is quoted; a reserved name gets a
    prime.
    """
    name = re.sub(r"[^ -~]", "", name) + "'" * bool(_RESERVED_NAMES.fullmatch(name))
    return name if re.fullmatch(r"[A-Za-z]'?|[A-Za-z][A-Za-z_]*[0-9]+'?", name) else f"«{name}»"


class LeanNetworkNames:
    """Names each network that a theorem mentions. One that the certificate does not hold is `derived`."""

    def __init__(self, query: Query) -> None:
        self.given = {format_identifier(name): network for name, network in query.problem.networks.items()}
        if query.network is not None:
            self.given["network"] = query.network
        self._parameters = {
            format_identifier(f"parameter {name}"): value
            for name, value in query.parameters.items()
            if isinstance(value, Network)
        }
        self.derived: dict[str, Network] = {}
        self.used: dict[str, Network] = {}

    def get_name(self, network: Network, user_name: str = "") -> str:
        known = self.given | self._parameters | self.derived
        name = (
            format_identifier(user_name) if user_name else next((n for n in known if known[n] is network), "")
        )
        name = name or next((n for n in self.derived if self.derived[n] == network), "")
        if not name:
            name = f"derived_{len(self.derived) + 1}"
            self.derived[name] = network
        self.record_use(name, network)
        return name

    def record_use(self, name: str, network: Network) -> None:
        get_network_type(network)  # refuses one that Lean cannot define
        self.used[name] = network
