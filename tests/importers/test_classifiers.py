"""Classifiers: claims about probabilities are decided on the logits, or rejected."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from exactnets import BadInput, load_network, prove
from tests.importers.test_onnx import make_model, make_node, open_session, save_model

ML = "ai.onnx.ml"
CONSTANTS = {"one": np.float32([[1]]), "shift": np.float32([-1]), "classes": np.array(["no", "yes"], object)}
LOGIT = [make_node("Relu", "x", "h"), make_node("Gemm", "h,one,shift", "z")]  # relu(x) - 1
BOTH_LOGITS = [*LOGIT, make_node("Neg", "z", "n"), make_node("Concat", "n,z", "logits", axis=1)]
LABEL = [
    make_node("ArgMax", "y", "index", axis=1),
    make_node("ArrayFeatureExtractor", "classes,index", "label", domain=ML),
]


def make_linear_classifier(post_transform):
    attributes = {
        "coefficients": [-1.0, 1.0],
        "intercepts": [1.0, -1.0],
        "classlabels_strings": ["no", "yes"],
    }
    return [
        helper.make_node(
            "LinearClassifier", ["x"], ["label", "p"], domain=ML, post_transform=post_transform, **attributes
        ),
        make_node("Normalizer", "p", "y", domain=ML, norm="L1"),
    ]


# Each gives the label and two probabilities, of which the second is the greater exactly where x > 1.
CLASSIFIERS = {
    "softmax": [*BOTH_LOGITS, make_node("Softmax", "logits", "p"), make_node("Cast", "p", "y", to=1), *LABEL],
    "sigmoid": [
        *LOGIT,
        make_node("Sigmoid", "z", "p"),
        make_node("Sub", "one,p", "q"),
        make_node("Concat", "q,p", "y", axis=1),
        *LABEL,
    ],
    "logistic regression": make_linear_classifier("LOGISTIC"),
    "multinomial regression": make_linear_classifier("SOFTMAX"),
}


def save_classifier(directory, name):
    model = make_model([None, 1], CLASSIFIERS[name], **CONSTANTS)
    model.graph.output.insert(0, helper.make_tensor_value_info("label", TensorProto.STRING, None))
    return save_model(model, directory)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_order_of_the_probabilities_is_decided_exactly(tmp_path, name):
    path = save_classifier(tmp_path, name)
    assert prove(path, "x >= 1", "y2 >= y1").verdict == "proved"
    assert prove(path, "x >= 1 - 1e-30", "y2 >= y1").verdict == "refuted"


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_verdicts_agree_with_onnxruntime(tmp_path, name):
    path = save_classifier(tmp_path, name)
    for x in (-2, 0.5, 1.5):
        ((first, second),) = open_session(path).run(["y"], {"x": np.float32([[x]])})[0]
        assert bool(prove(path, f"x == {x}", "y2 > y1")) == (second > first)


@pytest.mark.parametrize("name", ["sigmoid", "logistic regression"])
@pytest.mark.parametrize("claim", ["y2 >= 1/2", "0.5 >= y1", "y1 <= 2/4 <= y2"])
def test_a_sigmoid_may_be_compared_with_one_half(tmp_path, name, claim):
    path = save_classifier(tmp_path, name)
    result = prove(path, "x >= 1", claim)
    assert result.verdict == "proved" and "logit plus 1/2" in result.remarks[0]
    assert prove(path, "x >= 1 - 1e-30", claim).verdict == "refuted"


@pytest.mark.parametrize(
    "claim", ["y2 >= 0.9", "y2 >= 0", "y2 - 1/2 >= 0", "y2 >= x", "2*y2 >= 1", "y1 + y2 == 1"]
)
def test_any_other_claim_about_a_sigmoid_is_rejected(tmp_path, claim):
    with pytest.raises(BadInput, match="ends in a Sigmoid.*up to its logits"):
        prove(save_classifier(tmp_path, "sigmoid"), "x >= 1", claim)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([make_node("Sub", "shift,p", "y")], "1 - Sigmoid"),
        ([make_node("Sub", "p,one", "y")], "1 - Sigmoid"),
        ([make_node("Add", "p,one", "y")], "comes from a Softmax or a Sigmoid"),
        ([make_node("Concat", "p,z", "y", axis=1)], "comes from a Softmax or a Sigmoid"),
        ([make_node("Cast", "p", "y", to=TensorProto.INT64)], "not piecewise linear"),
        (
            [
                make_node("Concat", "p,p", "c", axis=1),
                make_node("Normalizer", "c", "y", domain=ML, norm="L1"),
            ],
            "compared with another",
        ),
    ],
    ids=range(6),
)
def test_arithmetic_on_probabilities_is_rejected(tmp_path, nodes, message):
    path = save_model(
        make_model([1, 1], [*LOGIT, make_node("Sigmoid", "z", "p"), *nodes], **CONSTANTS), tmp_path
    )
    with pytest.raises(BadInput, match=message):
        prove(path, "x >= 1", "y1 >= 1/2")


def test_load_network_never_substitutes_logits_for_probabilities(tmp_path):
    path = save_model(make_model([1, 1], [*LOGIT, make_node("Sigmoid", "z", "y")], **CONSTANTS), tmp_path)
    with pytest.raises(BadInput, match="only `prove` accepts"):
        load_network(path)
    with pytest.raises(BadInput, match="only `prove` accepts"):
        load_network(save_classifier(tmp_path, "logistic regression"))
