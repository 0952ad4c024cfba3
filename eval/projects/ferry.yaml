# A little of everything that a promise can watch.
files:
  .gitignore: "out/\n"
  package.json: |
    { "name": "ferry", "version": "1.0.0", "type": "module" }
  src/fare.js: |
    export function add(ticket, bicycle) {
      return ticket + bicycle;
    }
  src/deck.js: |
    export const seats = (rows) => rows * 6;
    export const decks = () => 1;
  src/secret.js: |
    export const harbourCode = "north";
  test/fare.test.js: |
    import assert from "node:assert";
    import test from "node:test";
    import { add } from "../src/fare.js";

    test("add works", () => {
      assert.strictEqual(add(12, 3), 15);
    });
  timetable.sh: |
    cat sailings.txt
  sailings.txt: |
    07:10 Quay
  Sources/Ferry.swift: |
    public struct Ferry {
        public func fare(adults: Int) -> Int {
            return adults * 12
        }
    }
