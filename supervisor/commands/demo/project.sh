# The demo's project: a price is rounded down where it should be rounded to the nearest whole.
git init -q
echo 'round() { echo $(($1 / 100)); }' > price.sh
echo 'export_row() { echo "$1;$2"; }' > export.sh
echo '. ./price.sh && test "$(round 249)" = 2 && test "$(round 250)" = 3' > test.sh
git add -A
git -c user.name=demo -c user.email=demo@example.invalid commit -q -m "Start the shop"
