# The git steps of `cdir worktree`. Each runs in a sandbox as: sh -c THIS cdir OUT STEP ARGUMENT...
set -eu
out=$1
shift
exec >"$out/stdout" 2>"$out/stderr" </dev/null

git() {
    command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false \
        -c submodule.recurse=false -c core.splitIndex=false "$@"
}
fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# In the checkout, which these only read.

branch() {
    git symbolic-ref -q HEAD || fail "HEAD is detached; switch to the branch that the work is to be merged into"
}
tip() {
    git rev-parse -q --verify "$1^{commit}" || fail "$1 is gone, or has no commit yet"
}
ignored() {
    git ls-files -z --others --ignored --exclude-standard --directory
}

# In the worktree.

create() {
    common=$1 branch=$2 base=$3 own=$4 caches=$5
    git init -q --template= .
    mkdir -p .git/info .git/objects/info
    printf '%s\n' "$common/objects" >.git/objects/info/alternates
    for file in shallow info/exclude info/attributes; do
        [ ! -f "$common/$file" ] || cp "$common/$file" ".git/$file"
    done
    # The oracle does not count these, so they must not be committed.
    printf '\n%s\n' "$caches" >>.git/info/exclude
    for key in user.name user.email core.autocrlf core.eol core.excludesFile core.hooksPath; do
        if value=$(command git --git-dir="$common" config "$key"); then git config "$key" "$value"; fi
    done
    git --git-dir="$common" for-each-ref --format='create %(refname) %(objectname)' refs/tags | git update-ref --stdin
    git update-ref "$branch" "$base"
    git update-ref "refs/heads/$own" "$base"
    git symbolic-ref HEAD "refs/heads/$own"
    git reset -q --hard
}

# Prints something if there is work that the commit $2 lacks. $1 is the locks' folder.
unmerged() {
    (LC_ALL=C && export LC_ALL && git --no-optional-locks status --porcelain -unormal -- . ":(exclude,literal)$1")
    # Git only warns of a folder that it cannot read. What it is "unable to access" is its own config.
    if grep -v 'unable to access' "$out/stderr" | grep -q 'Permission denied'; then exit 1; fi
    git rev-list -1 HEAD --branches --glob='refs/stas[h]' --not "$2"
}

# The caller holds the worktree, so these were left by a git that was killed.
unlock() {
    rm -f .git/index.lock .git/HEAD.lock .git/ORIG_HEAD.lock
    find .git/refs -name '*.lock' -exec rm -f {} +
}

# Commits all but the locks, which are the checkout's, and prints HEAD.
commit() {
    locks=$1 base=$2 message=$3
    unlock
    [ -z "$(git ls-files --unmerged)" ] || fail "the worktree has unresolved conflicts; resolve them, and git add them"
    git merge-base --is-ancestor "$base" HEAD || fail "the worktree's HEAD no longer descends from its base, $base"
    git add -A
    if merging=$(git rev-parse -q --verify MERGE_HEAD); then base=$merging; fi
    git reset -q "$base" -- ":(literal)$locks"
    if [ -n "$merging" ] || ! git diff-index --cached --quiet HEAD; then
        git commit -q --no-gpg-sign --cleanup=whitespace -m "$message"
    fi
    git rev-parse HEAD
}

# Prints a commit that joins the work and the base's tip. It changes no file, ref or index.
join() {
    locks=$1 base=$2 tip=$3 message=$4 join_message=$5
    git merge-base --is-ancestor "$base" "$tip" ||
        fail "the base's history was rewritten; remove the worktree and run the lock again"
    [ -z "$(git ls-files --unmerged)" ] || fail "the worktree has unresolved conflicts; resolve them, and git add them"
    head=$(git rev-parse HEAD)
    # The user may have merged the tip by hand, to resolve a conflict.
    if merging=$(git rev-parse -q --verify MERGE_HEAD); then base=$merging; fi
    base=$(git merge-base "$tip" "$head" "$base")
    cp -p .git/index "$out/index"
    export GIT_INDEX_FILE="$out/index"
    git add -A
    git reset -q "$base" -- ":(literal)$locks"
    if [ -n "$merging" ] || ! git diff-index --cached --quiet HEAD; then
        head=$(git commit-tree --no-gpg-sign -p "$head" ${merging:+-p "$merging"} -m "$message" "$(git write-tree)")
    fi
    if git merge-base --is-ancestor "$tip" "$head"; then
        echo "$head"
    elif git merge-base --is-ancestor "$head" "$tip"; then
        echo "$tip"
    elif git merge-tree --write-tree --name-only --no-messages "$tip" "$head" >"$out/merged"; then
        git commit-tree --no-gpg-sign -p "$tip" -p "$head" -m "$join_message" "$(cat "$out/merged")"
    else
        [ -s "$out/merged" ] || fail "this needs git 2.38 or later"
        fail "the work conflicts with the base in $(sed 1d "$out/merged" | paste -sd ' ' -), so nothing was changed;" \
            "to resolve it, commit in $PWD, run git merge $tip there, and then cdir worktree sync"
    fi
}

# Can be repeated after a crash. What the tree held is kept in the reflog of a ref that scope passes over.
move() {
    commit=$1 branch=$2 base=$3 tip=$4
    unlock
    git add -A
    git update-ref --create-reflog refs/prefetch/before-sync \
        "$(git commit-tree --no-gpg-sign -p HEAD -m 'Before cdir worktree sync' "$(git write-tree)")"
    git reset -q --hard "$commit"
    git update-ref "$branch" "$tip" "$base" 2>/dev/null || true
}

# In the checkout, which these write.

# Git works on a copy of the index while cdir holds index.lock, whose text says which merge is under way.
land() {
    worktree=$1 branch=$2 base=$3 commit=$4
    dir=$(git rev-parse --absolute-git-dir)
    git -c fetch.fsckObjects=true -c protocol.file.allow=always fetch -q --no-tags --no-write-fetch-head \
        --no-recurse-submodules "$worktree" HEAD
    [ "$(tip "$branch")" = "$base" ] || fail "$branch has just moved; merge again"
    git merge-base --is-ancestor "$base" "$commit" || fail "$commit does not descend from $branch"
    if [ "$(git symbolic-ref -q HEAD)" != "$branch" ]; then
        # Unlike update-ref, this refuses a branch that another work tree has checked out.
        git -c protocol.file.allow=always fetch -q --no-tags --no-write-fetch-head . "$commit:$branch"
        return
    fi
    rm -f "$dir/cdir-merge" "$dir/cdir-index" "$dir/cdir-index.lock"
    echo "cdir-merge $base $commit" >"$dir/cdir-merge"
    mv -n "$dir/cdir-merge" "$dir/index.lock" 2>/dev/null || true
    if [ -e "$dir/cdir-merge" ]; then
        rm "$dir/cdir-merge"
        fail "another git holds $dir/index.lock; merge again when it has ended"
    fi
    if before=$(incoming) && cp -p "$dir/index" "$dir/cdir-index" && (
        export GIT_INDEX_FILE="$dir/cdir-index"
        git merge -q --ff-only --no-squash --no-autostash --no-overwrite-ignore "$commit"
    ); then
        mv "$dir/cdir-index" "$dir/index"
        rm "$dir/index.lock"
    elif [ ! -e "$dir/cdir-index" ] || [ "$(incoming)" = "$before" ]; then
        rm -f "$dir/cdir-index" "$dir/index.lock"
        exit 1
    else
        # Git wrote some of the files, or all of them and could not move the branch.
        recover alive
        [ "$(incoming)" = "$before" ] || fail "not all that git had written could be put back; see git status"
        exit 1
    fi
}

# How the files that landing $commit on $base would write stand in the checkout.
incoming() {
    git diff-tree -r -z --name-only --no-renames --end-of-options "$base" "$commit" |
        xargs -0 git -c core.fsmonitor=false --literal-pathspecs --no-optional-locks \
            status --porcelain --untracked-files=all --ignored --ignore-submodules --
}

# Finishes a merge that had moved the branch, and takes back one that had not.
recover() {
    dir=$(git rev-parse --absolute-git-dir)
    read -r mark base commit <"$dir/index.lock" && [ "$mark" = cdir-merge ] || return 0
    if [ "$(git rev-parse HEAD)" = "$commit" ]; then
        [ ! -f "$dir/cdir-index" ] || mv "$dir/cdir-index" "$dir/index"
    else
        # Only what git wrote, or had begun to write, goes. A file that the user has edited since stays.
        git diff-tree -r -z --name-only --no-renames --end-of-options "$base" "$commit" | xargs -0 sh -c '
            commit=$1
            shift
            git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"; }
            for path; do
                if [ -L "$path" ]; then
                    [ "$(readlink "./$path")" = "$(git cat-file blob "$commit:$path")" ] || continue
                elif [ -f "$path" ]; then
                    size=$(($(wc -c <"$path")))
                    git cat-file -e "$commit:$path" || continue
                    git cat-file --filters "$commit:$path" | head -c "$size" | cmp -s - "./$path" || continue
                fi
                [ -d "$path" ] && [ ! -L "$path" ] || rm -f "./$path"
                git checkout-index -q -- "$path" || true
            done' cdir "$commit"
    fi
    for lock in HEAD.lock ORIG_HEAD.lock "$(git symbolic-ref -q HEAD).lock"; do
        [ "$1" = alive ] || rm -f "$(git rev-parse --git-path "$lock")"
    done
    rm -f "$dir/cdir-index" "$dir/cdir-index.lock" "$dir/index.lock"
}

"$@"
