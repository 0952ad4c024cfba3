# The parking fee, correct.
project: js-red
files:
  lib/parking.js: |
    exports.fee = function fee(minutes, hourly) {
      if (!Number.isInteger(minutes)) {
        throw new TypeError("minutes must be whole");
      }
      const hours = Math.ceil(minutes / 60);
      return hours * hourly;
    };
control:
  bug: sed -i 's/Math.ceil/Math.floor/' lib/parking.js
