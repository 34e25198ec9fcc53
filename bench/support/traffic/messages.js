// Ordinary chat messages, written by a model for this benchmark. `system` is the application's own prompt.
const SHOP = "You are the support assistant of an online shop. Be brief and polite.";

export const MESSAGES = {
  support: [
    { system: SHOP, user: "I paid £42.50 for 2 lamps on 3 March and only 1 came. What happens now?" },
    { user: "My invoice shows 3 seats but we have 2 people. How much longer must I wait for a fix?" },
    { system: SHOP, user: "How many days do I have to send something back?" },
    { user: "Error 503 shows up 4 or 5 times a day since version 2.1.7. What should I try first?" },
    { system: SHOP, user: "This is the third time I write!!! Cancel order A-77120." },
    { user: "Can you tell me how to reset the password of my router?" },
    { system: "Reply with one word: billing, delivery or account.", user: "I was charged twice this month." },
    { system: "Reply with one word: positive or negative.", user: "The zip broke on the first day." },
    { user: "Thanks, that solved it." },
    {
      system: SHOP,
      earlier: ["Where is my parcel?", "Could you give me the order number?"],
      user: "It's 88213, ordered 12 days ago.",
    },
  ],
  writing: [
    { user: "Write a two-sentence email that moves Tuesday's 3 pm meeting to Thursday at 10." },
    { user: "Make this friendlier: Your payment of $120 is 14 days overdue." },
    { user: "Write a haiku about a kettle." },
    { user: "Turn this agenda into one paragraph:\nA. Welcome\nB. Sales in 2025\nC. Office move" },
    {
      user: "Summarise in one sentence: The bridge closed on 4 May for repairs, which cost 2 million and took 9 weeks.",
    },
    { user: "Fix the grammar: Me and him has went to 3 shops yesterday." },
    { user: "Give me three names for a bakery." },
    { user: "Which is the better title, and why: 'Ten Quiet Hours' or 'The Long Night'?" },
  ],
  code: [
    { user: "What does this print?\nfor i in range(3):\n    print(i * 2)" },
    { user: "Write a JavaScript function that clamps a number between two bounds." },
    { user: "Why do I get 'IndexError: list index out of range' for a[3] when a = [1, 2, 3]?" },
    { user: "Give me a SQL query for the 5 newest rows of the table orders." },
    { user: "What is the difference between git merge and git rebase? Keep it short." },
    { user: "Explain the regular expression ^\\d{3}-\\d{4}$ in one or two sentences." },
    { system: "Continue the code. Output only code.", user: "def area(width, height):" },
    { user: "How do I list hidden files in a Linux shell?" },
  ],
  languages: [
    { user: "Mi pedido 5521 costó 30 € y lleva 4 días de retraso. ¿Qué puedo hacer?" },
    { user: "Écris une phrase pour remercier un collègue." },
    { user: "Wie viel ist 12 mal 4?" },
    { user: "请用一句话介绍长城。" },
    { user: "Qual é a capital de Portugal?" },
    { user: "Напиши короткое поздравление с днём рождения." },
    { system: "Translate into French. Output only the translation.", user: "How many tickets are left for 2 adults?" },
    { system: "Translate into English. Output only the translation.", user: "Il treno parte alle 7 dal binario 3." },
  ],
  questions: [
    { user: "What is 15% of 80?" },
    { user: "A box holds 12 eggs. How many eggs are in 7 boxes?" },
    { user: "What is the capital of Canada?" },
    { user: "What is the date 7 days after 2025-06-10?" },
    { user: "Is it safe to freeze cooked rice?" },
    { user: "I have 20 minutes and 2 eggs. What can I cook?" },
  ],
};
