import { cloneElement, type VNode } from "preact";
import { useId, useState } from "preact/hooks";

interface Labelled {
  label: string;
  hint?: string;
}

interface Bound<T> {
  value: T;
  set: (value: T) => void;
}

export function Field({ label, hint, children }: Labelled & { children: VNode }): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type TextProps = Labelled &
  Bound<string> & {
    numeric?: boolean;
    maxLength?: number;
    optional?: boolean;
    spellcheck?: boolean;
  };

export function Text(props: TextProps): VNode {
  const { value, set, numeric, maxLength, optional, spellcheck, ...labels } = props;
  return (
    <Field {...labels}>
      <input
        required={!optional}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={spellcheck}
        inputMode={numeric ? "numeric" : "text"}
        maxLength={maxLength}
        value={value}
        onInput={(event) => set(event.currentTarget.value)}
      />
    </Field>
  );
}

/** Narrows a list as the user types. */
export function Find({ label, value, set }: Labelled & Bound<string>): VNode {
  return (
    <Field label={label}>
      <input
        type="search"
        autocomplete="off"
        autocapitalize="off"
        value={value}
        onInput={(event) => set(event.currentTarget.value)}
      />
    </Field>
  );
}

/** Whether the text has each of the typed words, in any letter case. */
export function isFound(text: string, typed: string): boolean {
  const words = typed.toLowerCase().split(/\s+/);
  return words.every((word) => text.toLowerCase().includes(word));
}

export function Reason(bound: Bound<string>): VNode {
  const hint = "Kept on record with your key's name. Players never see it.";
  return <Text label="Reason" hint={hint} maxLength={1000} {...bound} />;
}

export function Check({ label, hint, value, set }: Labelled & Bound<boolean>): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={value}
        onChange={(event) => set(event.currentTarget.checked)}
      />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

/** An option is a value, or a value and its label. */
type SelectProps<T> = Labelled & Bound<T> & { options: readonly (T | readonly [T, string])[] };

export function Select<T extends string>({
  value,
  set,
  options,
  ...labels
}: SelectProps<T>): VNode {
  return (
    <Field {...labels}>
      <select value={value} onChange={(event) => set(event.currentTarget.value as T)}>
        {options.map((option) => {
          const [value, label] = typeof option === "string" ? [option, option] : option;
          return <option value={value}>{label}</option>;
        })}
      </select>
    </Field>
  );
}

/** The first name until another is chosen, and a list to choose from if there are several. */
export function useChoice(label: string, options: string[]): [string | undefined, VNode | false] {
  const [chosen, set] = useState("");
  const value = options.includes(chosen) ? chosen : options[0];
  return [value, options.length > 1 && <Select {...{ label, options, value, set }} />];
}

const SUGGESTED = 50;

interface NameProps extends Bound<string> {
  label: string;
  /** Suggestions. There may be too many for a list, and a former name is not among them. */
  names: string[];
}

export function NameField({ label, names, value, set }: NameProps): VNode {
  const list = useId();
  const typed = value.trim().toLowerCase();
  const found = names.filter((name) => name.toLowerCase().includes(typed));
  return (
    <div>
      <Field label={label}>
        <input
          required
          list={list}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={value}
          onInput={(event) => set(event.currentTarget.value)}
        />
      </Field>
      <datalist id={list}>
        {found.slice(0, SUGGESTED).map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </div>
  );
}
