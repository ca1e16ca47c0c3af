"""JAX compilation, set for the many small programs that coarm runs on a CPU."""

import functools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax

# Together these about halve the time to compile.
_OPTIONS = {
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_llvm_disable_expensive_passes": True,
}


def jit(function: Callable[..., Any], **options: Any) -> Any:
    # JAX hashes what it is given, and the bound method of a module that holds arrays has no hash.
    return jax.jit(
        functools.partial(function),
        compiler_options=_OPTIONS if jax.default_backend() == "cpu" else None,
        **options,
    )


def new_key(seed: Any, *streams: Any) -> jax.Array:
    """Each of `streams`, such as an agent and a round, chooses a generator of its own."""
    # Philox compiles and runs faster than JAX's default generator, but XLA cannot spread it over devices.
    key = jax.random.key(seed, impl="philox4x32" if jax.local_device_count() == 1 else None)
    return functools.reduce(jax.random.fold_in, streams, key)


def compile_ahead(function: Callable[..., Any], *example: Any) -> Callable[..., Any]:
    """Compile on another core now, for arguments of this form. The first call waits until that is done."""
    compiled = in_background(lambda: jit(function).lower(*example).compile())
    return lambda *arguments: compiled.result()(*arguments)


def in_background(work: Callable[[], Any]) -> Future:
    pool = ThreadPoolExecutor(max_workers=1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future
