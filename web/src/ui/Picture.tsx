import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, type Query } from "../api/http";
import { BRIEF_S, signed } from "../api/signed";

interface Props {
  path: string;
  query?: Query;
  alt: string;
  class?: string;
}

/** A picture from the server. It is fetched when it comes into view, by when its address may need renewing. */
export function Picture({ path, query, alt, class: className }: Props) {
  const [src, setSrc] = useState<string>();
  const latest = useRef({ atMs: 0 });
  const sign = async () => {
    const asked = { atMs: Date.now() };
    latest.current = asked;
    const url = await signed(path, query).catch(() => undefined);
    if (latest.current === asked) setSrc(url);
  };
  useLayoutEffect(() => void sign(), [address(path, query)]);
  const renew = () => Date.now() - latest.current.atMs > BRIEF_S * 1000 && sign();
  return <img alt={alt} class={className} loading="lazy" src={src} onError={renew} />;
}
