//! From the name of a cipher and the length of its key to the library that has it.

use aes::{
    Aes128, Aes192, Aes256,
    cipher::{
        BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, BlockSizeUser, KeyInit, KeyIvInit,
        array::{Array, ArraySize},
        consts::{U12, U16},
    },
};
use aes_gcm::{AeadInOut, AesGcm};
use des::{Des, TdesEde3};

use crate::jdk::{Thrown, Try, throw};

pub(super) const GCM_TAG_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Algorithm {
    Aes,
    Des,
    TripleDes,
}

/// A cipher that is ready for data.
pub(super) struct Setup {
    pub algorithm: Algorithm,
    pub encrypts: bool,
    pub key: Vec<u8>,
    /// Empty for ECB.
    pub iv: Vec<u8>,
}

impl Algorithm {
    pub fn named(name: &str) -> Option<Self> {
        match name.to_uppercase().as_str() {
            "AES" => Some(Self::Aes),
            "DES" => Some(Self::Des),
            "DESEDE" | "TRIPLEDES" => Some(Self::TripleDes),
            _ => None,
        }
    }

    pub fn block_bytes(self) -> usize {
        if self == Self::Aes { 16 } else { 8 }
    }

    pub fn key_bytes(self) -> &'static [usize] {
        match self {
            Self::Aes => &[16, 24, 32],
            Self::Des => &[8],
            Self::TripleDes => &[24],
        }
    }
}

fn wrong_length(error: impl std::fmt::Display) -> Thrown {
    Thrown::new("InvalidKeyException", error)
}

impl Setup {
    /// ECB or CBC, on whole blocks.
    pub fn apply(&self, data: &mut [u8]) -> Try<()> {
        match (self.algorithm, self.key.len()) {
            (Algorithm::Aes, 16) => self.apply_with::<Aes128>(data),
            (Algorithm::Aes, 24) => self.apply_with::<Aes192>(data),
            (Algorithm::Aes, _) => self.apply_with::<Aes256>(data),
            (Algorithm::Des, _) => self.apply_with::<Des>(data),
            (Algorithm::TripleDes, _) => self.apply_with::<TdesEde3>(data),
        }
    }

    fn apply_with<C: BlockCipherEncrypt + BlockCipherDecrypt + KeyInit>(&self, data: &mut [u8]) -> Try<()> {
        let (blocks, _) = Array::slice_as_chunks_mut(data);
        let key = &self.key;
        let iv = &self.iv;
        match (iv.is_empty(), self.encrypts) {
            (true, true) => C::new_from_slice(key).map_err(wrong_length)?.encrypt_blocks(blocks),
            (true, false) => C::new_from_slice(key).map_err(wrong_length)?.decrypt_blocks(blocks),
            (false, true) => {
                cbc::Encryptor::<C>::new_from_slices(key, iv).map_err(wrong_length)?.encrypt_blocks(blocks)
            }
            (false, false) => {
                cbc::Decryptor::<C>::new_from_slices(key, iv).map_err(wrong_length)?.decrypt_blocks(blocks)
            }
        }
        Ok(())
    }

    /// The tag follows the encrypted data.
    pub fn apply_gcm(&self, associated: &[u8], data: &mut Vec<u8>) -> Try<()> {
        match (self.key.len(), self.iv.len()) {
            (16, 12) => self.apply_gcm_with::<Aes128, U12>(associated, data),
            (24, 12) => self.apply_gcm_with::<Aes192, U12>(associated, data),
            (32, 12) => self.apply_gcm_with::<Aes256, U12>(associated, data),
            (16, 16) => self.apply_gcm_with::<Aes128, U16>(associated, data),
            (24, 16) => self.apply_gcm_with::<Aes192, U16>(associated, data),
            (32, 16) => self.apply_gcm_with::<Aes256, U16>(associated, data),
            (_, bytes) => Err(Thrown::unsupported(format_args!("GCM with an IV of {bytes} bytes, and not 12 or 16,"))),
        }
    }

    fn apply_gcm_with<C, N>(&self, associated: &[u8], data: &mut Vec<u8>) -> Try<()>
    where
        C: BlockCipherEncrypt + BlockSizeUser<BlockSize = U16> + KeyInit,
        N: ArraySize,
    {
        let cipher = AesGcm::<C, N>::new_from_slice(&self.key).map_err(wrong_length)?;
        let nonce = Array::try_from(&self.iv[..]).map_err(wrong_length)?;
        let result = if self.encrypts {
            cipher.encrypt_inout_detached(&nonce, associated, (&mut data[..]).into()).map(|tag| data.extend(tag))
        } else {
            let tag = data.split_off(data.len().saturating_sub(GCM_TAG_BYTES));
            Array::try_from(&tag[..])
                .map_err(|_| aes_gcm::Error)
                .and_then(|tag| cipher.decrypt_inout_detached(&nonce, associated, (&mut data[..]).into(), &tag))
        };
        result.or_else(|_| throw("AEADBadTagException", "the data was changed, or the key is another"))
    }
}
