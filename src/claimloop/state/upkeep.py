"""What comes before every run, under the study's lock."""

import shutil

from claimloop.adapters.backups import back_up
from claimloop.state.study import Study


def tidy(study: Study) -> None:
    """Back the answers up, and clear away damaged shards and the drafts of a killed run."""
    if study.entries:
        back_up(study.log.path)
    study.shards.drop_damaged()
    for folder in (study.shards.folder, study.results):
        for draft in list(folder.rglob(".draft-*")):
            if draft.is_dir():
                shutil.rmtree(draft)
            else:
                draft.unlink(missing_ok=True)
