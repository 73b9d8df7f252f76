"""Reference values, and checks of claims against them."""

from closedform.verify.checking import Verdict, assert_holds, check
from closedform.verify.claim_file import read_claim_file
from closedform.verify.claim_file_runner import check_file, check_files
from closedform.verify.reference_result import Reference
from closedform.verify.reference_value import reference

__all__ = ["Reference", "Verdict", "assert_holds", "check", "check_file", "check_files", "read_claim_file", "reference"]
