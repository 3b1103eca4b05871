//! Names that C and C++ accept.

/// Keywords of either language, and what their standard headers or a compiler define as macros or types.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit \
    continue decltype default delete do double dynamic_cast else enum errno explicit export extern false float for \
    friend goto i386 if inline int int8_t int16_t int32_t int64_t linux long mutable namespace new noexcept noreturn \
    not not_eq nullptr operator or or_eq poll ppoll private protected public register reinterpret_cast requires \
    restrict return short signed sizeof static static_assert static_cast stderr stdin stdout struct switch template \
    this thread_local throw true try typedef typeid typename typeof typeof_unqual uint8_t uint16_t uint32_t uint64_t \
    union unix unsigned using virtual void volatile wchar_t while xor xor_eq CODE EOF FAR I INFINITY NAN NULL";

/// A reserved name gets a `_` at the end, and so does one that would then be the same.
pub fn identifier(name: &str) -> String {
    let is_the_compilers =
        name.strip_prefix('_').is_some_and(|rest| rest.starts_with(|next: char| !next.is_lowercase()));
    let is_reserved = is_the_compilers || RESERVED.split(' ').any(|word| word == name.trim_end_matches('_'));
    if is_reserved { format!("{name}_") } else { name.into() }
}
