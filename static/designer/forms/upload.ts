// Uploading a data file from a step's form. It is saved as a draft, which previews and trials read.

import type { Imported } from "../api";
import { attempt, dialog, h, iconButton } from "../dom.ts";
import { nameFrom } from "../help/calls.ts";
import { ask, folderOf, Refusal } from "../server.ts";
import { t } from "../words.ts";
import type { Form } from "./form.ts";

/** False when another file has the name, and may not be replaced. */
async function send(file: File, folder: string, name: string, replace: boolean): Promise<boolean> {
  const data = new FormData();
  data.append("to", folder);
  data.append("replace", String(replace));
  data.append("files", file, name);
  try {
    const { refused } = await ask<Imported>("POST", "/files", data);
    if (refused.length) throw new Error(refused.join("\n"));
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.status === 409 && !replace) return false;
    throw error;
  }
}

/** Returns the name that was free. */
async function sendBeside(file: File, folder: string): Promise<string> {
  for (let number = 2; ; number++) {
    const name = file.name.replace(/(\.[^.]*)?$/, `-${number}$1`);
    if (await send(file, folder, name, false)) return name;
  }
}

export function uploadButton(form: Form, take: (name: string) => void): HTMLElement {
  const folder = folderOf(form.design.path);
  const use = (name: string): void => take(nameFrom(form.design.path, folder + name));
  const upload = async (file: File): Promise<void> => {
    if (await send(file, folder, file.name, false)) return use(file.name);
    const keepBoth = async (): Promise<void> => use(await sendBeside(file, folder));
    const replace = async (): Promise<void> => {
      await send(file, folder, file.name, true);
      use(file.name);
    };
    const about = t("other-jobs-may-read");
    dialog({
      title: t("folder-name-exists-already", { folder, name: file.name }),
      body: [h("p", {}, about)],
      answers: [
        [t("keep-both"), keepBoth],
        [t("save-as-next-version"), replace],
      ],
    });
  };
  const chooser = h("input", { type: "file" });
  chooser.onchange = async (): Promise<void> => {
    await attempt(() => Promise.all([...(chooser.files ?? [])].map(upload)));
    chooser.value = "";
  };
  return iconButton("upload", t("upload-a-file"), () => chooser.click());
}
