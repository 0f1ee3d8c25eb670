"""The report's style sheet. Its colours stay distinct under colour blindness, and lines differ in pattern too."""

STYLE = """
:root { color-scheme: light dark; --page: #f6f7f9; --paper: #fff; --ink: #1b2230; --muted: #5d6779; --rule: #e1e5ec;
  --blue: #1668dc; --orange: #d97a00; --green: #00916b; --grey: #8590a2; }
@media (prefers-color-scheme: dark) { :root { --page: #12161d; --paper: #1b212b; --ink: #e7ebf2; --muted: #9aa5b7;
  --rule: #2d3543; --blue: #5aa2ff; --orange: #ffae42; --green: #35d0a3; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1140px; margin: auto; padding: 40px 20px 60px; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 32px; line-height: 1.25; }
h2 { margin: 36px 0 8px; font-size: 19px; }
h3 { margin: 0; font-size: 16px; }
p { margin: 2px 0; }
.kicker { color: var(--blue); font-weight: 600; }
.muted { color: var(--muted); font-size: 13px; }
.verdict { margin: 18px 0; font-size: 19px; }
.notices { margin: 0 0 16px; padding: 10px 16px; list-style: none; border-left: 4px solid var(--orange);
  background: var(--paper); font-size: 14px; max-height: 16em; overflow: auto; }
.cards, .panels { display: grid; gap: 14px; margin-top: 14px; }
.cards { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.panels { grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); }
.card, figure, .scroll { margin: 0; padding: 14px 16px; background: var(--paper); border: 1px solid var(--rule);
  border-radius: 8px; break-inside: avoid; }
.card { display: grid; align-content: start; border-top: 3px solid var(--colour, var(--rule)); }
.card strong { font-size: 28px; }
.held, .detector { --colour: var(--grey); --dashes: 2 5; --border: dotted; }
.constant_velocity { --colour: var(--orange); --dashes: 7 5; --border: dashed; }
.learned, .tracker { --colour: var(--blue); }
.published { --colour: var(--green); }
svg { display: block; width: 100%; }
.chart { margin-top: 6px; }
.chart text { fill: var(--muted); font-size: 12px; }
.grid { stroke: var(--rule); }
.mark { stroke: var(--muted); stroke-dasharray: 3 3; }
.bar { fill: var(--blue); stroke: var(--paper); stroke-width: .5; }
.series polyline { fill: none; stroke: var(--colour); stroke-width: 2.2; stroke-linecap: round;
  stroke-dasharray: var(--dashes, none); }
.series circle { fill: var(--colour); }
.key { display: flex; flex-wrap: wrap; gap: 2px 18px; margin-top: 6px; font-size: 13px; }
.key span::before { content: ""; display: inline-block; width: 20px; margin-right: 6px; vertical-align: middle;
  border-top: 3px var(--border, solid) var(--colour); }
.expected { --dashes: 5 3; --border: dashed; }
.expected.right { --colour: #aab3c2; }
.shown.right { --colour: #4da3ff; }
.expected.wrong { --colour: #f5b800; }
.shown.wrong { --colour: #ff4d6d; }
.picture { background: #232a36; border-radius: 4px; max-height: 480px; }
.picture image { opacity: .65; }
.picture rect { fill: transparent; stroke: var(--colour); stroke-width: 1; stroke-dasharray: var(--dashes, none);
  vector-effect: non-scaling-stroke; }
.picture .wrong { stroke-width: 2; }
figcaption { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 12px; margin-top: 8px;
  font-size: 13px; }
.scroll { overflow-x: auto; padding: 6px 12px; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 10px; text-align: right; white-space: pre; }
th { color: var(--muted); font-weight: 600; }
td { border-top: 1px solid var(--rule); }
th:first-child, td:first-child { text-align: left; }
.group { text-align: center; color: var(--ink); }
.first { border-left: 1px solid var(--rule); }
.total { font-weight: 700; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 20px; font-size: 14px; }
dt { font-weight: 600; }
dd { margin: 0; color: var(--muted); }
"""
