"""The papers' own recipes, as they describe them: on whole frames and at the published size."""

import numpy as np
import open3d as o3d
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

NEIGHBOURS = 30


def points_of(frame):
    """In the order of the pixels that have depth."""
    points = frame.intrinsics.rays * frame.depth_mm[..., None] / 1000
    return points[frame.depth_mm > 0].astype(float)


def statistical_filter(points):
    """The indices of the points that stay."""
    return np.array(_cloud(points).remove_statistical_outlier(NEIGHBOURS, 2.0)[1])


def dbscan(points, radius_m=0.02):
    return np.array(_cloud(points).cluster_dbscan(radius_m, 10))


class Neighbourhoods:
    """Each point's nearest neighbours and their principal axes."""

    def __init__(self, points):
        self.points = points
        self.nearest = cKDTree(points).query(points, NEIGHBOURS)[1]
        self.centres = points[self.nearest].mean(axis=1)
        offsets = points[self.nearest] - self.centres[:, None]
        self.variances, self.axes = np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets / NEIGHBOURS)

    def guided_filter(self, smoothing_m=0.01):
        """Han et al.'s, for clouds: a point moves to its neighbours' centre along their thin
        axes."""
        along = np.einsum("nk,nka->na", self.points - self.centres, self.axes)
        kept = along * self.variances / (self.variances + smoothing_m**2)
        return self.centres + np.einsum("na,nka->nk", kept, self.axes)

    def grow_regions(self, max_curvature, max_turn_deg):
        """Flat points join the neighbours that face their way; curved ones only join in."""
        normals, count = self.axes[..., 0], len(self.points)
        flat = self.variances[:, 0] < max_curvature * self.variances.sum(axis=1)
        cosines = np.abs(np.einsum("nk,njk->nj", normals, normals[self.nearest]))
        joins = (cosines > np.cos(np.radians(max_turn_deg))) & flat[self.nearest]
        one, other = np.nonzero(joins & flat[:, None])
        links = coo_matrix((np.ones(len(one)), (one, self.nearest[one, other])), (count, count))
        regions = connected_components(links, directed=False)[1]
        first = self.nearest[np.arange(count), joins.argmax(axis=1)]
        return np.where(joins.any(axis=1), regions[first], -1)


def write_fusion_network(path, backs):
    """Two ConvNeXtV2-Base streams at 224x224, untrained. Returns its size and its inputs."""
    from pig_weight_ros.learning.export import export
    from pig_weight_ros.learning.weight_networks import INPUTS, WeightNetwork
    from pig_weight_ros.learning.weight_recipes import RECIPES
    from pig_weight_ros.models.folder import Model
    from pig_weight_ros.stages.weigher import network_inputs

    network, prior = WeightNetwork(RECIPES["paper"]), Model.load().manifest.prior
    inputs = [network_inputs(back.patch, back.features, prior, "paper", ()) for back in backs]
    export(network, {name: inputs[0][name] for name in INPUTS}, path)
    return sum(weights.numel() for weights in network.parameters()), inputs


def _cloud(points):
    return o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
