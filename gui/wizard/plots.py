"""Live plots of a run's metrics."""

import pyqtgraph
from PySide6.QtWidgets import QListWidget, QWidget

from gui.theme import ACCENT_COLOR, CANVAS_COLOR, CANVAS_TEXT_COLOR
from gui.widgets.factories import create_button, create_column, create_label, create_row
from gui.widgets.value_slider import ValueSlider
from gui.wizard.history import MetricSeries, compute_moving_average
from gui.wizard.metric_descriptions import get_metric_description, get_metric_title

_DEFAULT_METRIC = "age"
_DEFAULT_SMOOTHING = 0.6
_RAW_CURVE_COLOR = "#34506b"
# A shorter series is drawn with point markers and without smoothing.
_MIN_SMOOTHED_POINT_COUNT = 30


def create_plot(x_label: str, accessible_name: str) -> pyqtgraph.PlotWidget:
    pyqtgraph.setConfigOptions(background=CANVAS_COLOR, foreground=CANVAS_TEXT_COLOR)
    plot = pyqtgraph.PlotWidget(enableMenu=False)
    plot.setAccessibleName(accessible_name)
    plot.setLabel("bottom", x_label)
    plot.hideButtons()
    plot.getPlotItem().setContentsMargins(4, 8, 8, 8)  # Otherwise the frame clips the labels.
    for axis_name in ("left", "bottom"):
        plot.getAxis(axis_name).enableAutoSIPrefix(False)
    return plot


class MetricPlots(QWidget):
    """A list of metrics, and the raw and smoothed curves of the selected one."""

    def __init__(self) -> None:
        super().__init__()
        self.series: dict[str, MetricSeries] = {}
        self._smoothing = _DEFAULT_SMOOTHING

        self.metric_list = QListWidget()
        self.metric_list.setAccessibleName(self.tr("Figures"))
        self.metric_list.setFixedWidth(240)
        self.metric_list.currentRowChanged.connect(self._show_selected_metric)
        self.description_label = create_label(wrap=True)

        self._plot = create_plot(self.tr("Step"), self.tr("The chosen figure, by step"))
        self._plot.showGrid(y=True, alpha=0.15)
        self.raw_curve = self._plot.plot(pen=_RAW_CURVE_COLOR)
        self._smoothed_curve = self._plot.plot(pen=ACCENT_COLOR)
        self._plot.setDownsampling(auto=True, mode="peak")
        self._plot.setClipToView(True)

        smoothing_slider = ValueSlider((0, 1), 0.05, self._set_smoothing)
        smoothing_slider.setAccessibleName(self.tr("Smoothing"))
        smoothing_slider.set_value_silently(self._smoothing)
        reset_zoom_button = create_button(
            self.tr("Show all"), self._plot.enableAutoRange, self.tr("Scroll to zoom in")
        )
        control_row = create_row(
            create_label(self.tr("Smoothing")), smoothing_slider, reset_zoom_button
        )
        plot_column = create_column(self.description_label, self._plot, control_row)
        self.setLayout(create_row(self.metric_list, plot_column, grow=plot_column, margin=6))

    def show_series(self, series: dict[str, MetricSeries]) -> None:
        """List each metric in `series` with its latest value, and redraw the selected one."""
        self.series = series
        names = list(series)
        if self.metric_list.count() != len(names):
            selected_row = self.metric_list.currentRow()
            if selected_row <= 0:
                selected_row = names.index(_DEFAULT_METRIC) if _DEFAULT_METRIC in names else 0
            self.metric_list.clear()
            self.metric_list.addItems(names)
            self.metric_list.setCurrentRow(selected_row)
        for row, name in enumerate(names):
            latest_value = series[name].points[1, -1]
            self.metric_list.item(row).setText(f"{get_metric_title(name)}:  {latest_value:.3g}")
        self._draw_curves()

    def _show_selected_metric(self) -> None:
        self._plot.enableAutoRange()
        self._draw_curves()

    def _set_smoothing(self, smoothing: float) -> None:
        self._smoothing = smoothing
        self._draw_curves()

    def _draw_curves(self) -> None:
        selected_row = self.metric_list.currentRow()
        if not 0 <= selected_row < len(self.series):
            self.description_label.clear()
            self.raw_curve.setData([])
            self._smoothed_curve.setData([])
            return
        name = list(self.series)[selected_row]
        steps, values = self.series[name].points
        is_short = len(steps) < _MIN_SMOOTHED_POINT_COUNT
        self.description_label.setText(get_metric_description(name))
        self.raw_curve.setData(
            steps, values, symbol="o" if is_short else None, symbolSize=5, skipFiniteCheck=True
        )
        smoothed_values = compute_moving_average(values, 0 if is_short else self._smoothing)
        self._smoothed_curve.setData(steps, smoothed_values, skipFiniteCheck=True)
