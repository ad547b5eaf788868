"""What a column's name says: whether it is a result, and whether lower or higher is better."""

import re
import unicodedata

from bodiag.run import Direction
from bodiag.space import Array


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LOWER = _set(
    "loss losses error err cost regret mse rmse mae mape smape rmsle msle mase nll logloss crossentropy perplexity ppl"
    " wer cer brier ce"
)
_HIGHER = _set(
    "accuracy acc auc auroc auprc rocauc aucroc f1 f1score fscore r2 rsq rsquared precision recall iou miou dice bleu"
    " rouge mcc ndcg mrr psnr ssim reward sharpe profit sensitivity specificity"
)
_MAY_BE_NEGATIVE = _set("loss losses cost nll r2 rsq mcc reward sharpe profit")
_NEUTRAL = _set("score value objective target result fitness metric")
_DERIVED = _set("std stdev stddev sd sem rank")  # of a measure, and never what is optimised
_STAGES = _set("train training val valid validation test testing eval dev cv oof holdout best final mean avg std")
# Words that leave a measure's direction as it is. Any other word ("gap", "reduction") may turn it round.
_QUALIFIERS = (_STAGES - {"std"}) | _set(
    "average median last min max total overall macro micro weighted balanced binary categorical sparse top top1 top5"
    " roc pr log root squared square absolute abs percentage percent pct rate epoch episode metrics metric score value"
    " values classification classif regr summary"
)
_SETTINGS = _set(
    "weight weights lambda alpha beta gamma coef coeff coefficient factor scale scaling fn func function type name"
    " threshold tol tolerance margin penalty size split fraction frac ratio batch freq frequency interval every steps"
    " folds clip lr decay init patience smoothing complexity stop take mixed learning"
)
_TWOFOLD = _set("cost precision recall target sensitivity reward profit ce metric")  # as often the names of settings
_SAME = {"acc": "accuracy", "ppl": "perplexity", "f1score": "f1", "rsq": "r2", "rsquared": "r2", "nll": "logloss"}
_SAME |= dict.fromkeys(("auroc", "rocauc", "aucroc"), "auc") | {"crossentropy": "logloss"}
_UNITS = _set("ms sec secs seconds mins minutes hours hrs kb mb gb mib gib bytes flops gflops")


def key(name: str) -> str:
    """A name without its letter case and punctuation: "Val Loss" and "val_loss" have one key."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def _words(name: str) -> set[str]:
    """The words of a name, where "valLoss" has two and "mIoU" is one."""
    parts = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name))
    known = _LOWER | _HIGHER
    spaced = (part if part.casefold() in known else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", part) for part in parts)
    return set(" ".join(spaced).casefold().split())


def is_measure(name: str) -> bool:
    """Whether a numeric column of this name says how good a trial was."""
    words = _words(name)
    if words & (_SETTINGS | _DERIVED):
        return False
    return bool(words & (_LOWER | _HIGHER | {"score", "fitness"}) or (words & _NEUTRAL and words <= _NEUTRAL | _STAGES))


def is_setting(name: str) -> bool:
    """Whether `name` reads as that of a setting, such as `weight_decay`, or is a symbol, such as `C` or `cp`."""
    symbol = len(name) <= 2 and name.isalpha() and name.lower() != name.upper()  # two Chinese characters are a word
    return not is_result(name) and (bool(_words(name) & _SETTINGS) or symbol)


def is_plain_measure(name: str) -> bool:
    """Whether this name says nothing but that, as `val_loss` does and `cost` or `reward_shaping` do not."""
    words = _words(name)
    return is_measure(name) and words <= _LOWER | _HIGHER | _NEUTRAL | _QUALIFIERS and not words <= _TWOFOLD


def quantity(name: str) -> frozenset[str]:
    """The words that say which measure a `name` is, such as "rmse". None do in `loss` or `score`, which may be any."""
    return frozenset(
        _SAME.get(word, word) for word in _words(name) & (_LOWER | _HIGHER) - _set("loss losses cost error err")
    )


def is_neutral(name: str) -> bool:
    """Whether this name, such as `value` or `mean`, could be any metric's."""
    return bool(words := _words(name)) and words <= _NEUTRAL | {"mean", "estimate"}


def remoteness(name: str) -> int:
    """How unlikely a result of this name is to be the one searched on: 0 for validation, 2 for test, 3 for training."""
    words = _words(name)
    if words & {"val", "valid", "validation", "dev", "cv", "oof", "eval"}:
        return 0
    return 2 if words & {"test", "testing", "holdout"} else 3 if words & {"train", "training"} else 1


def has_unit(name: str) -> bool:
    """Whether this name has a unit of time or size in it, as `latency_ms` and `Dauer (s)` do."""
    return bool(_words(name) & _UNITS or re.search(r"[(\[](s|min|h)[)\]]$|_s$", name))


def is_result(name: str) -> bool:
    """Whether a numeric column of this name came out of a trial, as `train` and `best_epoch` do."""
    if name.casefold().startswith(("epoch/", "batch/")):  # logged while training, as Keras does for a tracker
        return True
    words = _words(name)
    staged = words & _STAGES and (words <= _STAGES or words & {"best", "final", "std", "val", "test"})
    derived = (words & _DERIVED and words & (_LOWER | _HIGHER | _NEUTRAL)) or words in ({"rank"}, {"ranking"})
    return is_measure(name) or bool((staged or derived) and not words & _SETTINGS)


def direction_of(name: str, values: Array) -> Direction | None:
    """The direction that a name leaves beyond doubt. An accuracy with negative `values` was negated: it has none."""
    if name.startswith(("minimize:", "maximize:")):  # a further objective in a run's frame
        return "minimize" if name.startswith("min") else "maximize"
    words = _words(name)
    measures = words & (_LOWER | _HIGHER)
    negated = words & {"neg", "negative", "negated"}
    if not measures or words - measures - negated - _QUALIFIERS or name.lstrip().startswith("-"):
        return None
    if not (measures <= _LOWER or measures <= _HIGHER):
        return None
    if (values < 0).any() and not negated and not measures <= _MAY_BE_NEGATIVE:
        return None
    return "minimize" if (measures <= _LOWER) != bool(negated) else "maximize"
