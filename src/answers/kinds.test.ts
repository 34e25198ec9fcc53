import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { holds } from "../../test/support/seeded.js";
import { answerKey } from "./equivalence.js";
import { extractAnswer } from "./extract.js";
import { gradeResponse } from "./grade.js";

const FORMATS = [{ type: "number" }, { type: "number", guessed: true }, { type: "math" }, { type: "text" }];
const rows = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.split(" | "));
const voteOf = (answer, format) =>
  answerKey(extractAnswer(`7 and 9 are given.\nThe answer is: ${answer}`, format), format);

// No two in a row are the same answer.
const DIFFERENT = rows(`
2 June | 2 July | 2 August | 2 | June 2025 | June 3
500 g | 500 mg | 500 mcg | 500 kg | 500 | 500 ml | 500 IU | 500mg/kg | 500 mg daily | 500 mg twice daily
5 mW | 5 MW | 5 kW | 5 W | 5 mV | 5 MV | 5 Mb | 5 MB | 5 Mbps | 5 MBps | 5 GB | 5 GiB | 5 mA | 5 MA | 5 mM | 5 mm | 5 Nm | 5 mN | 5 nm
$20 | -$20 | €20 | £20 | ¥20 | 20 | -20 | 20% | ($20) | 20 cents | C$20 | $20 million | $20k | 20 CHF | ₹20 | $20 AUD | $20 per hour | $20 per day | 20-
O | O- | O+ | AB- | AB+ | AB | A | A+ | A- | BA | A positive | B positive | positive
1939-1945 | 1940-1946 | -6 | 1939 | 1945 | 1945-1939
555-1234 | 556-1235 | 5551234 | (555) 123-4567 | (556) 123-4568 | +1 555 123 4567 | +1 555 123 4568 | 555-123-4567 | 556-124-4567
1.2.10 | 1.2.1 | 1.2 | 1.21 | v1.2.11 | 1.2.10-beta | 192.168.1.10 | 192.168.1.1 | 192.168.100.200
03/04/2025 | 04/03/2025 | 2025-03-04 | 2025-04-03 | 03/04/25 | 3/4 | 03/04 | 06/08/2025
1.250 | 1.25 | 1250 | 1.205 | 125
1, 2, 3 | 3, 2, 1 | 1, 2 | 123 | 1 | 1, 2, 3, 3 | 1 or 2
2 hours 30 minutes | 2 hours | 2 hours 45 minutes | 2 | 30 minutes | 2:30 | 2 days 30 minutes | 2.30 hours | 2 minutes 30 seconds
3 pm | 3 am | 3:30 pm | 3 | 3 pm EST | 3 pm PST | 3:00:30 pm | 3 pm tomorrow | 3 pm Monday
100°F | 100°C | 100 K | -100°C | 100 | 100 °R
5 | at least 5 | more than 5 | less than 5 | <5 | >5 | 5+ | not 5 | 5 or more | up to 5 | 5-10 | 5 to 11 | ±5 | 5 out of 10 | 5 in 10 | 5 and a half
Room 12 | Gate 12 | 12 | 12B | 12A | B12 | Room 13 | #12 | Windows 12
A1B2 | A2B1 | B2A1 | INV-001 | INV-002 | INV-1 | 1A2B | SKU-12-A | SKU-12-B | ab12 | ba12
3 days late | 3 days early | 3 days | 3 business days | 3 weeks | 3 months | 90 days | 3 years
5 feet 11 inches | 5 feet 10 inches | 5 feet | 5'9" | 5'8"
300 BC | 300 AD | 300
Bob | Alice | Bob and Alice | Bob is older | Alice is older | Bob (25) | Alice (25) | 25 | Bob, 25 | Alice, 25
2 tablets | 2 capsules | 2 tsp | 2 tbsp | 2 cups
1920x1080 | 1080x1920 | 1920 x 1200
john.doe@x.com | johndoe@x.com | john_doe@x.com | john.doe@y.com
Q1 2024 | Q2 2024 | Q1 2025 | 2024
40.7 N, 74.0 W | 40.7 S, 74.0 W | 40.7 N, 74.0 E
2024-03-05T10:00:00Z | 2024-03-05T10:00:00+02:00 | 2024-03-05T10:00:01Z | 2024-03-05 | 2024-03-05 11:00
10^3 | 103 | 10^4 | 1e5 | 0.5000001 | 0.5000002 | 12345678901234567890 | 12345678901234567891
5 km/h | 5 mph | 5 m/s | 5 km | 5 m/s^2 | 5 m^2 | 5 m^3 | 5 m
Monday | Tuesday | next Monday | Monday, 3 June | Tuesday, 3 June
5 apples and 3 pears | 3 apples and 5 pears | 5 apples
up 5% | down 5% | 5% | 5% increase | 5% decrease | -5% | 5 percentage points
3-1 | 4-2 | 1-3 | 2
yes | no | Yes, 5 | 5 | Yes, but only on Sundays
$20 | a loss of $20 | a profit of $20 | Tom owes $20 | Tom is owed $20
a.b@x.com | ab@x.com | src/a.ts | src/A.ts
12 Main Street | 12 High Street | 13 Main Street | 12
5 Äpfel | 5 Birnen | 5 Stunden | 5 Tage | 5个 | 5万 | 5 часов 10 минут`);

// All in a row are the same answer.
const SAME = rows(String.raw`
2024-03-15 | March 15, 2024 | 15 March 2024 | 15th of March, 2024 | Mar 15 2024 | 2024/03/15 | 15/03/2024 | 3/15/2024 | Friday, March 15, 2024 | 15. März 2024 | 15 de marzo de 2024 | 2024年3月15日 | 15-Mar-2024 | 15 mars 2024 | **March 15, 2024** | 15.03.2024 | Mar. 15, 2024 | 15 марта 2024
-5 | negative 5 | minus five | −5 | –5 | $-5$ | **-5** | \boxed{-5} | -5.0
1250 | 1,250 | 1 250 | 1250.00 | 1,250.0 | 1.25 thousand | one thousand two hundred fifty | ١٢٥٠ | １２５０ | 1'250 | 1.250,00
-$20 | $-20 | -$20.00 | −$20 | -20 dollars | negative $20 | minus 20 dollars | -20 USD | USD -20 | -\$20
2 hours 30 minutes | 2 hours and 30 minutes | 150 minutes | 2.5 hours | 2h 30m | 2 hr 30 min | 2h30min | 2 hours, 30 minutes | two and a half hours | 2 Stunden 30 Minuten | 2小时30分钟 | 2 1/2 hours
500 mg | 500mg | 500 milligrams | 0.5 g | 500 \text{ mg} | $500\,\text{mg}$ | 500 Milligrams
3 pm | 3:00 PM | 15:00 | 3pm | 3 p.m. | 3:00pm | 15:00:00
$5 million | $5,000,000 | 5 million dollars | $5M | $5m | USD 5 million
€1.250,50 | 1250.50 euros | 1 250,50 € | EUR 1,250.50
1939-1945 | 1939–1945 | 1939 to 1945 | 1939 - 1945 | from 1939 to 1945
1, 2, 3 | 1,2,3 | 1, 2, and 3 | 1, 2 and 3
Bob | bob | **Bob** | BOB | "Bob"
25°C | 25 °C | 25 degrees Celsius | 25℃ | 25^\circ C | 25 degrees C
35% | 35 % | 35 percent | 35\%
2 June | June 2 | June 2nd | 2nd June | the 2nd of June | on June 2 | Jun 2
5 kg | 5 KG | 5 kilograms | 5000 g | 5 kilos | 5 Kilogramm
60 km/h | 60 kph | 60 kilometers per hour | 60 km per hour | 60 kilometres an hour`);

describe.each(FORMATS)("as %j", (format) => {
  it.each(DIFFERENT)("%s and its neighbours vote apart", (...answers) => {
    const keys = answers.map((answer) => voteOf(answer, format));
    expect(answers.filter((_, index) => keys.indexOf(keys[index]) !== index)).toEqual([]);
  });

  it.each(SAME)("the spellings of %s vote together", (first, ...others) => {
    expect(others.filter((answer) => voteOf(answer, format) !== voteOf(first, format))).toEqual([]);
  });
});

it.each(SAME)("any spelling of %s is graded right against another", (first, ...others) => {
  const isRight = (answer, gold) => gradeResponse(`The answer is: ${answer}`, gold).correct;
  expect(others.filter((other) => !isRight(other, first) || !isRight(first, other))).toEqual([]);
});

describe("an ambiguous value", () => {
  it.each(["03/04/2025", "1.250", "$1.250", "007", "120/80", "2,5", "100 200 300"])(
    "%s is kept as written",
    (value) => {
      for (const format of FORMATS) expect(extractAnswer(`The answer is: ${value}.`, format)).toBe(value);
    },
  );

  it.each([
    ["03/04/2025", "3/4/2025", true],
    ["03/04/2025", "2025-03-04", false],
    ["03/04/2025", "2025-04-03", false],
    ["1.250", "1.250", true],
    ["1.250", "1250", false],
    ["1.250", "1.25", false],
    ["2134", "02134", false],
    ["3, 2, 1", "1, 2, 3", false],
    ["\\boxed{3, 2, 1}", "1, 2, 3", true],
    ["\\boxed{1.250}", "1.25", true],
    ["2 hours 30 minutes", "2", false],
    ["2 June", "2", false],
    ["3", "3 Musketeers", false],
    ["5 mV", "5 MV", false],
  ])("%s against the gold %s is right: %s", (answer, gold, correct) => {
    expect(gradeResponse(`The answer is ${answer}.`, gold).correct).toBe(correct);
  });

  it.each([
    ["007", "7"],
    ["(5)", "5"],
    ["3.10", "3.1"],
    ["120/80", "90/60"],
    ["mW", "MW"],
    ["Mb", "MB"],
    ["width=5", "height=5"],
  ])("in text, %s is not %s", (a, b) => {
    expect(answerKey(a, { type: "text" })).not.toBe(answerKey(b, { type: "text" }));
  });
});

it.each([
  ["3M Tape", "3m tape"],
  ["Milk 1L", "milk 1l"],
  ["10 Long Street", "10 LONG STREET"],
  ["12.50", "12.5"],
])("in text, %s is %s", (a, b) => {
  expect(answerKey(a, { type: "text" })).toBe(answerKey(b, { type: "text" }));
});

describe("what the question settles", () => {
  it.each([
    ["How many eggs are left?", "18 eggs", "18", true],
    ["How many eggs are in the boxes?", "18 boxes", "18", false],
    ["How many hours does it take?", "3 hours", "3", true],
    ["How many hours does it take?", "3 days", "3", false],
    ["How long is it, in minutes?", "3 min", "3", true],
    ["How old is Ann?", "9 years old", "9", true],
    ["An egg costs $2. What do 9 cost?", "$18.00", "18", true],
    ["An egg costs $2. What do 9 cost?", "€18", "18", false],
    ["It costs $2 or €3. What is the least?", "$2", "2", false],
    ["She paid $5. What is her profit or loss?", "$20 profit", "$20 loss", false],
    ["What is the balance?", "$18", "18", false],
    ["What percent are red?", "25%", "25", true],
    ["Find the roots.", "2, 7", "7, 2", true],
    ["Find the roots in ascending order.", "2, 7", "7, 2", false],
  ])("%s %s and %s vote together: %s", (question, a, b, together) => {
    const key = (answer) => answerKey(answer, { type: "number", guessed: true }, question);
    expect(key(a) === key(b)).toBe(together);
  });

  it("leaves the unit off only for someone who asked for a number", () => {
    const extract = (format) => extractAnswer("The answer is: $1,250.00.", format, "One costs $625. What do two cost?");
    expect([extract({ type: "number" }), extract({ type: "number", guessed: true })]).toEqual(["1250", "$1,250.00"]);
  });
});

describe("two answers never vote together when they differ in", () => {
  const format = fc.constantFrom(...FORMATS, { type: "free", guessed: true });
  const two = (arbitrary) => fc.uniqueArray(arbitrary, { minLength: 2, maxLength: 2 });
  const count = fc.integer({ min: 1, max: 99_999 });
  const UNITS = "g mg kg m cm km mW MW kW Mb MB GB ml L °C °F % hours minutes days months mph km/h IU eggs boxes";
  const unit = fc.constantFrom(...UNITS.split(" "));
  const apart = ([a, b], chosen) => void expect(voteOf(a, chosen)).not.toBe(voteOf(b, chosen));

  it("a digit", () => {
    const shape = fc.constantFrom(
      ..."N|N.N|0.NNN|$N.N|N mg|N-N|N.N.N|NN-NN-NN|N/N/NN|N:NN|N hours N minutes|N June 20NN|INV-N|N, N, N|NeN|NN%".split(
        "|",
      ),
    );
    const digits = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 7, maxLength: 7 });
    const law = fc.property(
      shape,
      digits,
      fc.nat(),
      fc.integer({ min: 1, max: 8 }),
      format,
      (text, from, at, step, chosen) => {
        const changed = at % text.match(/N(?!V)/g).length;
        const write = (shift) => {
          let index = -1;
          return text.replace(/N(?!V)/g, () => ((from[++index] - 1 + (index === changed ? shift : 0)) % 9) + 1);
        };
        apart([write(0), write(step)], chosen);
      },
    );
    holds(law, 1000);
  });

  it("a sign", () => {
    const minus = fc.constantFrom("-", "−", "–", "minus ", "negative ");
    const law = fc.property(
      count,
      minus,
      fc.constantFrom("", "$", "€"),
      unit,
      format,
      (value, sign, currency, name, chosen) => {
        const amount = currency ? currency + value : `${value} ${name}`;
        apart([amount, sign + amount], chosen);
      },
    );
    holds(law, 300);
  });

  it("a unit", () => {
    const law = fc.property(count, two(unit), fc.constantFrom("", " "), format, (value, names, gap, chosen) =>
      apart(
        names.map((name) => value + gap + name),
        chosen,
      ),
    );
    holds(law, 1000);
  });

  it("a month", () => {
    const locale = fc.constantFrom("en-US", "en-GB", "de", "es", "fr", "ru", "ja", "sv", "fi");
    const style = fc.constantFrom("full", "long", "medium", "short");
    const month = fc.integer({ min: 0, max: 11 });
    const law = fc.property(
      two(month),
      fc.integer({ min: 1, max: 28 }),
      locale,
      style,
      format,
      (months, day, tag, dateStyle, chosen) =>
        apart(
          months.map((each) => new Date(2025, each, day).toLocaleDateString(tag, { dateStyle })),
          chosen,
        ),
    );
    holds(law, 500);
  });
});
