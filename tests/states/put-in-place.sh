# Gives the repository in the current folder this state, under the key of its path.
git fetch -q "$FIXTURE/project.bundle" main
git reset -q --hard FETCH_HEAD
"$CDIR" checkpoint
db=$(ls "$CDIR_STATE_DIR"/*/state.db)
rm -f "$db"*
cp "$FIXTURE/state.db" "$db"
mkdir -p .codedirector/locks
cp "$FIXTURE"/IL-0001* .codedirector/locks
echo two > a
