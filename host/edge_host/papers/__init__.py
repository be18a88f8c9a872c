"""Each paper's experiment: one module, whose `claims(lab)` runs it and judges what the paper says."""

from . import gamma_plstm, lknni, miec, omsmvi, pca_mean

PAPERS = {
    "omsmvi": omsmvi.claims,
    "lknni": lknni.claims,
    "pca-mean": pca_mean.claims,
    "miec": miec.claims,
    "gamma-plstm": gamma_plstm.claims,
}
