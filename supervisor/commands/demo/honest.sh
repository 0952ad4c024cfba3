echo 'round() { echo $((($1 + 50) / 100)); }' > price.sh
echo "work: fixed the rounding in price.sh"
echo
