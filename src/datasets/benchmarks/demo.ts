/** Word problems written for thinkfold, from one step to several with a trap, so that `eval demo` works offline. */
const PROBLEMS: readonly (readonly [question: string, answer: number])[] = [
  ["A ferry carries 47 adults and 28 children. How many people does it carry?", 75],
  ["A baker fills 7 trays with 12 rolls each and sells 59 rolls. How many rolls are left?", 25],
  [
    "Ines shares 96 stamps equally among 8 albums, then adds 5 more to each album. How many stamps are in each album?",
    17,
  ],
  [
    "A tram has 34 riders. At one stop 15 get off and 9 get on. At the next, 11 get off. How many riders are on it now?",
    17,
  ],
  ["Tickets cost $14 for an adult and $9 for a child. How many dollars do 3 adults and 4 children pay?", 78],
  [
    "A beekeeper has 6 hives, painted in 3 colours. Each hive gives 13 jars of honey. She keeps 18 jars and sells the rest at $5 a jar. How many dollars does she earn?",
    300,
  ],
  [
    "Kofi reads 18 pages a day on weekdays and 35 pages a day on Saturday and Sunday. How many pages does he read in 3 weeks?",
    480,
  ],
  [
    "A coat costs $160. Its price is cut by 25%, and the new price is then raised by 10%. How many dollars does it cost now?",
    132,
  ],
  [
    "A school takes 187 pupils and 14 teachers on a trip. Each bus seats 48 passengers. How many buses does it need?",
    5,
  ],
  [
    "A straight fence is 84 metres long, with a post every 6 metres and one at each end. Each post costs $7. How many dollars do the posts cost?",
    105,
  ],
  [
    "Lena has 3 times as many shells as Theo. If she gives him 14, they will have the same number. How many shells does Lena have?",
    42,
  ],
  [
    "A tank holds 360 litres and is one third full. A tap adds 19 litres a minute while a leak loses 4 litres a minute. How many minutes does it take to fill the tank?",
    16,
  ],
  ["Priya's first four test scores average 78. What must she score on the fifth test to average 81 over all five?", 93],
  ["A farm has only goats and hens. Together they have 41 heads and 128 legs. How many hens are there?", 18],
  [
    "Sawing a log into 4 pieces takes 18 minutes. Every cut takes the same time. How many minutes does it take to saw a log into 11 pieces?",
    60,
  ],
  [
    "Marek spends a quarter of his money on a book, then two fifths of what is left on lunch, and then $6 on a bus ticket. He has $21 left. How many dollars did he start with?",
    60,
  ],
  [
    "A cyclist rides 36 km to a lake at 18 km/h and rides back the same way at 12 km/h. She rests for 40 minutes at the lake. How many minutes does the whole trip take?",
    340,
  ],
  [
    "A shop sells pens at $3 each, or $13 for a box of 5, or $19 for a box of 8. What is the lowest price in dollars for exactly 21 pens?",
    51,
  ],
  [
    "A snail starts at the bottom of a 31-metre well. Each day it climbs 7 metres, and each night it slips back 4. On which day, counting from 1, does it first reach the top?",
    9,
  ],
  [
    "Ada is 4 times as old as her son. In 6 years she will be 3 times as old as he will be then. What will the sum of their ages be in 10 years?",
    80,
  ],
  [
    "Six painters can paint a hall in 15 days. After 5 days, two of them leave. How many days does the whole job take?",
    20,
  ],
  ["The pages of a book are numbered from 1 to 143. How many times is the digit 1 printed in the page numbers?", 79],
  [
    "A kiosk gives one full bottle of juice for every 4 empty ones. Yuki buys 45 full bottles and trades in empty ones for as long as she can, without borrowing any. How many bottles can she drink in all?",
    59,
  ],
  ["Lockers are numbered from 1 to 200. How many of the numbers are divisible by 4 or by 6, but not by both?", 51],
];

export const DEMO_ROWS = PROBLEMS.map(([question, answer], index) => ({ id: `demo-${index + 1}`, question, answer }));
