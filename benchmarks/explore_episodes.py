from pathlib import Path
import numpy as np
from benchmarks import rendered

def scans(data):
    everything = rendered.load(data)
    hope = {path.stem for path in (data / "scans_hope").glob("*.obj")}
    sides = {name: np.ptp(mesh.vertices, axis=0) for name, mesh in everything.items()}
    ycb = sorted((n for n in everything if n not in hope and sides[n].max() <= 0.25), key=lambda n: -sides[n].prod())
    return [everything[name] for name in (*sorted(hope), *ycb[:22])]

def tables(data, seed):
    chosen = scans(data)
    order = np.random.default_rng(seed // 5).permutation(len(chosen))
    return [chosen[i] for i in order[seed % 5 :: 5]]
