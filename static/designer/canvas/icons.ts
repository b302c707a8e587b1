// A step's picture: one of Lucide's icons on its category's colour.

import archiveIcon from "lucide-static/icons/archive.svg";
import arrowDownAZIcon from "lucide-static/icons/arrow-down-a-z.svg";
import boxIcon from "lucide-static/icons/box.svg";
import bracesIcon from "lucide-static/icons/braces.svg";
import calculatorIcon from "lucide-static/icons/calculator.svg";
import checkIcon from "lucide-static/icons/check.svg";
import circleDotIcon from "lucide-static/icons/circle-dot.svg";
import circleQuestionMarkIcon from "lucide-static/icons/circle-question-mark.svg";
import clockIcon from "lucide-static/icons/clock.svg";
import codeIcon from "lucide-static/icons/code.svg";
import copyMinusIcon from "lucide-static/icons/copy-minus.svg";
import databaseIcon from "lucide-static/icons/database.svg";
import fileTextIcon from "lucide-static/icons/file-text.svg";
import folderIcon from "lucide-static/icons/folder.svg";
import funnelIcon from "lucide-static/icons/funnel.svg";
import listChecksIcon from "lucide-static/icons/list-checks.svg";
import mailIcon from "lucide-static/icons/mail.svg";
import mergeIcon from "lucide-static/icons/merge.svg";
import octagonXIcon from "lucide-static/icons/octagon-x.svg";
import playIcon from "lucide-static/icons/play.svg";
import scrollTextIcon from "lucide-static/icons/scroll-text.svg";
import searchIcon from "lucide-static/icons/search.svg";
import sheetIcon from "lucide-static/icons/sheet.svg";
import shuffleIcon from "lucide-static/icons/shuffle.svg";
import sigmaIcon from "lucide-static/icons/sigma.svg";
import splitIcon from "lucide-static/icons/split.svg";
import terminalIcon from "lucide-static/icons/terminal.svg";
import typeIcon from "lucide-static/icons/type.svg";
import variableIcon from "lucide-static/icons/variable.svg";
import waypointsIcon from "lucide-static/icons/waypoints.svg";
import workflowIcon from "lucide-static/icons/workflow.svg";
import type { Icon, PaletteType } from "../api";

const ICONS: Record<Icon, string> = {
  archive: archiveIcon,
  box: boxIcon,
  braces: bracesIcon,
  calculator: calculatorIcon,
  check: checkIcon,
  clock: clockIcon,
  code: codeIcon,
  database: databaseIcon,
  dot: circleDotIcon,
  file: fileTextIcon,
  filter: funnelIcon,
  folder: folderIcon,
  job: workflowIcon,
  list: listChecksIcon,
  log: scrollTextIcon,
  mail: mailIcon,
  merge: mergeIcon,
  play: playIcon,
  search: searchIcon,
  sheet: sheetIcon,
  shuffle: shuffleIcon,
  sort: arrowDownAZIcon,
  split: splitIcon,
  stop: octagonXIcon,
  sum: sigmaIcon,
  terminal: terminalIcon,
  text: typeIcon,
  transformation: waypointsIcon,
  unique: copyMinusIcon,
  variable: variableIcon,
};

const COLOURS: [RegExp, string][] = [
  [/Input/, "#1f7a4d"],
  [/Output|Bulk|warehouse/, "#b4531c"],
  [/Flow|General/, "#2765c0"],
  [/Lookup|Joins|Conditions/, "#11788a"],
  [/Transform|Statistics|File/, "#7050b8"],
  [/Scripting/, "#a23a6d"],
];

export function iconOf(type: PaletteType | undefined): string {
  const icon = type ? ICONS[type.icon] : circleQuestionMarkIcon;
  return icon.replace("currentColor", "white");
}

export function colourOf(type: PaletteType | undefined): string {
  return COLOURS.find(([pattern]) => pattern.test(type?.category[0] ?? ""))?.[1] ?? "#6c665c";
}
