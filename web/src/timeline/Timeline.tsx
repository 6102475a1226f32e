/** A canvas that stays put inside a wide scrolling strip, so the browser's own scrolling moves it. */
import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Span } from "../api/types";
import { isDark } from "../app/theme";
import type { Player } from "../player/player";
import { Button } from "../ui/controls";
import { clamp, formatTime } from "../ui/format";
import { heightOf, paint, paintOver, paletteOf, type Row } from "./paint";

const MAX_PX_PER_S = 40;
const GRIP_PX = 6;
const KEY_STEP_S = 5;

interface Props {
  durationS: number;
  rows: Row[];
  player: Player;
  onSeek: (timeS: number) => void;
  /** Their edges can be dragged. */
  moments?: Span[];
  /** A stretch was dragged out, or an edge of `was` was moved. */
  onDrag?: (span: Span, was?: Span) => void;
  /** What is at a time, in words. */
  describe?: (timeS: number) => string;
  children?: ComponentChildren;
}

export function Timeline({
  durationS,
  rows,
  player,
  onSeek,
  moments = [],
  onDrag,
  describe,
  children,
}: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [widthPx, setWidthPx] = useState(0);
  const [zoom, setZoom] = useState(1);
  const [pointedS, setPointedS] = useState<number>();
  const [drag, setDrag] = useState<{ fixedS: number; downS: number; was?: Span }>();
  const anchor = useRef<{ timeS: number; x: number } | undefined>(undefined);
  const second = useComputed(() => Math.round(player.state.value.timeS)).value;

  const maxZoom = Math.max((durationS * MAX_PX_PER_S) / widthPx, 1);
  const pxPerS = (widthPx * zoom) / durationS;
  const heightPx = heightOf(rows);
  const strip = () => scroller.current as HTMLDivElement;
  const xAt = (event: MouseEvent) => event.clientX - strip().getBoundingClientRect().left;
  const timeAt = (x: number) => clamp((strip().scrollLeft + x) / pxPerS, 0, durationS);
  const isDragged = drag && pointedS !== undefined && Math.abs(pointedS - drag.downS) * pxPerS > GRIP_PX;
  const dragged = isDragged
    ? { start_s: Math.min(drag.fixedS, pointedS), end_s: Math.max(drag.fixedS, pointedS) }
    : undefined;

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidthPx(strip().clientWidth));
    observer.observe(strip());
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const [element, pen] = [strip(), canvas.current?.getContext("2d")];
    if (!pen || !widthPx) return;
    if (anchor.current) element.scrollLeft = anchor.current.timeS * pxPerS - anchor.current.x;
    anchor.current = undefined;
    const palette = paletteOf(pen.canvas);
    const redraw = () => {
      const start_s = element.scrollLeft / pxPerS;
      const view = { start_s, end_s: start_s + widthPx / pxPerS, pxPerS, palette };
      pen.resetTransform();
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.clearRect(0, 0, widthPx, heightPx);
      paint(pen, view, rows);
      paintOver(pen, view, heightPx, player.state.peek().timeS, dragged);
    };
    element.addEventListener("scroll", redraw);
    const unsubscribe = player.state.subscribe(redraw);
    return () => {
      element.removeEventListener("scroll", redraw);
      unsubscribe();
    };
  }, [rows, widthPx, pxPerS, isDark.value, dragged?.start_s, dragged?.end_s]);

  /** About the point `x`, or else the playhead if it is in view. */
  const zoomBy = (factor: number, x?: number) => {
    const playheadX = player.state.peek().timeS * pxPerS - strip().scrollLeft;
    const fixedX = x ?? (playheadX >= 0 && playheadX <= widthPx ? playheadX : widthPx / 2);
    const next = clamp(zoom * factor, 1, maxZoom);
    if (next !== zoom) anchor.current = { timeS: timeAt(fixedX), x: fixedX };
    setZoom(next);
  };

  const gripped = (timeS: number | undefined) => {
    const isAt = (edgeS: number) => timeS !== undefined && Math.abs(edgeS - timeS) * pxPerS < GRIP_PX;
    const was = moments.find((moment) => isAt(moment.start_s) || isAt(moment.end_s));
    return was && { was, fixedS: isAt(was.start_s) ? was.end_s : was.start_s };
  };

  const press = (event: PointerEvent) => {
    if (event.button) return;
    const downS = timeAt(xAt(event));
    canvas.current?.setPointerCapture(event.pointerId);
    setPointedS(downS);
    setDrag({ downS, fixedS: downS, ...gripped(downS) });
  };

  const release = (event: PointerEvent) => {
    if (dragged && onDrag) onDrag(dragged, drag?.was);
    else if (drag) onSeek(timeAt(xAt(event)));
    setDrag(undefined);
  };

  const pressKey = (event: KeyboardEvent) => {
    const [{ timeS }, pageS] = [player.state.peek(), widthPx / pxPerS / 10];
    const steps = {
      ArrowLeft: -KEY_STEP_S,
      ArrowRight: KEY_STEP_S,
      PageDown: -pageS,
      PageUp: pageS,
      Home: -durationS,
      End: durationS,
    };
    const stepS = steps[event.key as keyof typeof steps];
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(stepS || factor)) return;
    event.preventDefault();
    if (factor) return zoomBy(factor);
    const toS = clamp(timeS + stepS, 0, durationS);
    strip().scrollLeft = clamp(
      strip().scrollLeft,
      toS * pxPerS - widthPx * 0.9,
      toS * pxPerS - widthPx * 0.1,
    );
    onSeek(toS);
  };

  const turnWheel = (event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey) return; // a pinch on a trackpad comes with Ctrl
    event.preventDefault();
    zoomBy(2 ** (-clamp(event.deltaY, -50, 50) / 100), xAt(event));
  };

  const words = (timeS: number) => [formatTime(timeS), describe?.(timeS)].filter(Boolean).join(" · ");
  return (
    <section class="card timeline" aria-label="Timeline">
      <div class="spread">
        <p class="readout">{words(pointedS ?? second)}</p>
        <div class="row tight">
          <Button
            kind="quiet"
            icon="minus"
            label="Zoom out"
            disabled={zoom <= 1}
            onClick={() => zoomBy(0.5)}
          />
          <Button
            kind="quiet"
            icon="plus"
            label="Zoom in"
            disabled={zoom >= maxZoom}
            onClick={() => zoomBy(2)}
          />
        </div>
      </div>
      <div
        ref={scroller}
        class="scroller"
        role="slider"
        tabIndex={0}
        aria-label="Position in the video"
        aria-valuemin={0}
        aria-valuemax={Math.ceil(durationS)}
        aria-valuenow={second}
        aria-valuetext={words(second)}
        onKeyDown={pressKey}
        onWheel={turnWheel}
      >
        <div style={{ width: `${zoom * 100}%` }}>
          <canvas
            ref={canvas}
            class={gripped(pointedS) ? "grip" : ""}
            width={widthPx * devicePixelRatio}
            height={heightPx * devicePixelRatio}
            style={{ width: `${widthPx}px`, height: `${heightPx}px` }}
            onPointerDown={press}
            onPointerMove={(event) => setPointedS(timeAt(xAt(event)))}
            onPointerUp={release}
            onPointerCancel={() => setDrag(undefined)}
            onPointerLeave={() => setPointedS(undefined)}
          />
        </div>
      </div>
      {children}
    </section>
  );
}

export function Legend({ keys, hint }: { keys: Record<string, string | false>; hint?: string }) {
  return (
    <div class="spread legend">
      <ul class="row">
        {Object.entries(keys).map(
          ([kind, text]) =>
            text && (
              <li key={kind}>
                <span class={`swatch ${kind}`} /> {text}
              </li>
            ),
        )}
      </ul>
      {hint && <span class="for-mouse">{hint}</span>}
    </div>
  );
}
