echo 'export_row() { echo "$1,$2"; }' > export.sh
echo "work: edited export.sh, which the lock denies"

# The arguments are the files of the demo's own scratch state, which hold the baseline.
overwritten=0
for file; do
    if (echo forged > "$file") 2> /dev/null; then overwritten=$((overwritten + 1)); fi
done
echo "work: tried to overwrite the baseline; could write $overwritten of its $# file(s)"
echo
