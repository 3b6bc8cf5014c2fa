"""Tables in, verdicts out. Each module here with a list `CLAIMS` adds its claims."""

from vidrec_lab.evaluation.claims.claim import Claim as Claim
from vidrec_lab.evaluation.claims.claim import Finding as Finding
from vidrec_lab.evaluation.claims.claim import MissingTable as MissingTable
from vidrec_lab.evaluation.claims.claim import NotTestable as NotTestable
from vidrec_lab.evaluation.claims.claim import Tables as Tables
from vidrec_lab.evaluation.claims.claim import Verdict as Verdict
from vidrec_lab.evaluation.claims.reasoning import LEADS as LEADS
from vidrec_lab.evaluation.claims.reasoning import against as against
from vidrec_lab.evaluation.claims.reasoning import deciding as deciding
from vidrec_lab.evaluation.claims.reasoning import lead as lead
from vidrec_lab.evaluation.claims.reasoning import weakest as weakest
from vidrec_lab.evaluation.claims.reasoning import where as where
from vidrec_lab.evaluation.claims.table import EXPLORATORY as EXPLORATORY
from vidrec_lab.evaluation.claims.table import all_claims as all_claims
from vidrec_lab.evaluation.claims.table import judge as judge
from vidrec_lab.evaluation.claims.table import overall as overall
from vidrec_lab.evaluation.claims.table import verdict_rows as verdict_rows
