"""Encoding as JSON data, in which exact numbers are text."""

import math
from fractions import Fraction

from finitedecision.arithmetic.formatting import format_exact_number, format_label_text
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.claims.codec.encoder import Data, Encoder
from finitedecision.containers.labels import Labels
from finitedecision.containers.pieces import Piece
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Interval, Region, Subinterval

type JsonData = Data[bool | float | None]

_ENDPOINT_FLAGS = "includes_low", "includes_high"


class JsonEncoder(Encoder[bool | float | None]):
    """Encodes any value as JSON data. A type without a notation becomes its one-line text."""

    def encode(self, value: object) -> JsonData:
        match value:
            case None | bool() | str():
                return value
            case float() if math.isfinite(value):
                return float(value)
            case int() | float() | Fraction():
                return format_exact_number(value)
            case ExactReal():
                return {"text": str(value), "bounds": self.encode(value.bounds())}
            case PiecewisePolynomial():
                return list(map(self.encode, value.pieces))
            case Piece():
                fields = {"coefficients": value.numerator.coefficients}
                if value.denominator.degree > 0:
                    denominator = value.denominator.copy_with_mode(value.numerator.exact)
                    fields["denominator"] = denominator.coefficients
                flags = {key: False for key in _ENDPOINT_FLAGS if not getattr(value, key)}
                return self.encode({"low": value.low, "high": value.high, **flags, **fields})
            case Interval():
                has_flags = isinstance(value, Subinterval) or value.closed != "both"
                keys = _ENDPOINT_FLAGS if has_flags else ()
                return self.encode({key: getattr(value, key) for key in ("low", "high", *keys)})
            case Labels():
                return [format_label_text(label) for label in value]
        return super().encode(list(value) if isinstance(value, Region) else value)

    def _encode_other_value(self, value: object) -> JsonData:
        return str(value.inline() if hasattr(value, "inline") else value)
