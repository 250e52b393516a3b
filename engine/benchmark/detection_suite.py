"""Face detection latency on a large photo, against MTCNN at full resolution."""

from collections.abc import Iterator

from engine.benchmark.stock_mtcnn import detect_stock_landmarks, load_stock_networks
from engine.benchmark.timing import BenchmarkContext, Measurement, measure_interleaved
from engine.faces.detection import FaceDetector
from engine.images.decoding import read_photo


def measure_detection(context: BenchmarkContext) -> Iterator[Measurement]:
    photo = read_photo(context.create_photo(12))
    detector = FaceDetector()
    stock_networks = load_stock_networks()
    yield measure_interleaved(
        "Finding the faces in 12 MP",
        lambda: detector.detect_faces(photo),
        "stock MTCNN",
        lambda: detect_stock_landmarks(stock_networks, photo),
        round_count=2,
        repeat_count=3,
    )
