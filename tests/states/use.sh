# Reads each kind of record, and judges against the stored baseline.
"$CDIR" log --verify
"$CDIR" receipt verify "$FIXTURE/receipt.json" --key "$FIXTURE/receipt.pub"
"$CDIR" undo --dry-run
"$CDIR" verify IL-0001
echo three > a
"$CDIR" verify IL-0001 | grep HOLDOUT_FAILED
